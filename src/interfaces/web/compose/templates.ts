/** Missions to start from, by the label of their button. */
export const TEMPLATES: Record<string, string> = {
  "One task": `name: hello
tasks:
  - title: Greet
    description: Write a friendly greeting to hello.txt.
    expectations:
      - type: file_exists
        paths: [hello.txt]
`,
  "Build, then document": `name: new-feature
tasks:
  - title: Build it
    description: Say here what to build. Add tests for it.
    expectations:
      - type: test
        command: npm test
  - title: Document it
    description: Describe the new feature in README.md.
    dependsOn: [Build it]
    requireApproval: true
    expectations:
      - type: llm_review
        criteria: The README explains the feature, with an example.
`,
};
