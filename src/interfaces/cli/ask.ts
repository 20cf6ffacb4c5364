/** Asks one question at the terminal. Undefined if the person leaves with Ctrl-C or Ctrl-D. */
export async function ask(output: NodeJS.WritableStream, question: string): Promise<string | undefined> {
  const { createInterface } = await import("node:readline");
  const reader = createInterface({ input: process.stdin, output });
  return new Promise((done) => {
    reader.once("close", () => done(undefined));
    reader.question(question, (answer) => {
      done(answer.trim());
      reader.close();
    });
  });
}
