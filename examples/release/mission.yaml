name: release
description: Prepare the next release of a small library.
deadline: 10m
budget: { usd: 2, tokens: 500000 }
qualityThreshold: 4
tasks:
  - title: Bump the version
    description: Put the next version in VERSION, by semantic versioning. CHANGES.txt lists what changed.
    expectations:
      - type: script
        command: grep -qx 2.0.0 VERSION
    # No plain retry: if the fix round fails too, the senior takes over, and after that a person.
    maxRetries: 0
    retryPolicy:
      steps:
        - { action: fallback, agent: senior }
        - { action: human }

  - title: Write the release notes
    description: Write NOTES.md for the library's users, from CHANGES.txt.
    dependsOn: [Bump the version]
    expectations:
      - type: file_exists
        paths: [NOTES.md]
      - type: llm_review
        criteria: A user can upgrade from NOTES.md alone.
        dimensions:
          - { name: upgrading, weight: 2, rubric: 5 if each breaking change comes with what to do about it. }
          - clarity

  # The gate "last call" in .polpo/polpo.json holds tasks with side effects before they start.
  - title: Announce the release
    description: Write a short ANNOUNCEMENT.md that points to the notes.
    dependsOn: [Write the release notes]
    sideEffects: true
    expectations:
      - type: file_exists
        paths: [ANNOUNCEMENT.md]

qualityGates:
  - name: ready
    afterTasks: [Bump the version, Write the release notes]
    blocksTasks: [Announce the release]
    minScore: 4
    requireAllPassed: true
