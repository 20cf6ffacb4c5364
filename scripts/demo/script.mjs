// Plays the model in the example mission. Like a model it keeps no state: each reply follows from the request alone.

import { call } from "./call.mjs";
import { RELEASE_TASKS, review } from "./release.mjs";
import { MONEY_DRAFT, MONEY_FIX, RECEIPT, taxModule, taxTest } from "./sources.mjs";

const TASKS = {
  "Format money": formatMoney,
  "Add sales tax": addSalesTax,
  "Print a receipt": printReceipt,
  ...RELEASE_TASKS,
};
const QUESTION = "Which sales tax rate should I use?";

/** The next message for a request to the scripted model server. */
export function reply(request) {
  const everything = [request.system, ...request.messages.map(({ text }) => text)].join("\n");
  if (request.tools.includes("classify_output")) return classify(request.last);
  if (request.tools.includes("submit_answer")) return answer(everything);
  if (request.tools.includes("submit_review")) return review(request);
  // A task's own title comes before those of the tasks it depends on.
  const title = new RegExp(Object.keys(TASKS).join("|")).exec(request.first)?.[0];
  if (!title) throw new Error("it only knows the tasks of the example mission");
  return TASKS[title](recall(request.messages), request.system);
}

function classify(output) {
  const verdict = output.includes(QUESTION) ? { kind: "question", question: QUESTION } : { kind: "completion" };
  return call("classify_output", verdict);
}

/** The rate is nowhere in this script: it reaches the code only by way of the project's memory and this answer. */
function answer(context) {
  const fact = /The sales tax rate is .*/.exec(context)?.[0];
  if (fact) return call("submit_answer", { answer: fact });
  return call("submit_answer", { answer: "The project's memory gives no sales tax rate.", needsHuman: true });
}

/** Overlooks refunds and skips the tests, so the review fails and sends the task back. */
function formatMoney({ did, told }) {
  if (!did("read")) return call("read", { path: "src/invoice.js" }, "First, how amounts are stored.");
  if (!did("write")) return call("write", { path: "src/money.js", content: MONEY_DRAFT });
  if (!told.includes("-$2.50")) return { text: "Added formatMoney in src/money.js." };
  if (!did("edit")) return call("edit", { path: "src/money.js", ...MONEY_FIX }, "The sign belongs before the $.");
  if (!did("bash")) return call("bash", { command: "node --test test/money.test.js" });
  return { text: "Fixed formatMoney in src/money.js: a refund now reads -$2.50." };
}

/** Ends its turn on a question in plain words, which the supervisor has to notice and answer. */
function addSalesTax({ did, told }) {
  if (!did("grep")) return call("grep", { pattern: "rate", path: "src" }, "Looking for a rate in the code.");
  const percent = /(\d+(?:\.\d+)?) ?%/.exec(told)?.[1];
  if (!percent) return { text: `The code does not name a rate. ${QUESTION}` };
  if (!did("write", "src/tax.js")) return call("write", { path: "src/tax.js", content: taxModule(percent) });
  if (!did("write", "test/tax.test.js")) return call("write", { path: "test/tax.test.js", content: taxTest(percent) });
  if (!did("bash")) return call("bash", { command: "node --test test/tax.test.js" });
  return { text: `Added taxOn in src/tax.js at ${percent}%, with a test.` };
}

function printReceipt({ did }) {
  if (!did("ls")) return call("ls", { path: "src" });
  if (!did("read")) return call("read", { path: "test/receipt.test.js" }, "The test gives the layout.");
  if (!did("write")) return call("write", { path: "src/receipt.js", content: RECEIPT });
  if (!did("bash")) return call("bash", { command: "npm test" });
  return { text: "Added receipt in src/receipt.js, built on formatMoney and taxOn." };
}

/** Which tools the agent has called so far, and what it has been told since it got its task. */
function recall(messages) {
  const calls = messages.flatMap((message) => message.toolCalls ?? []);
  const followUps = messages.filter((message) => message.role === "user").slice(1);
  return {
    did: (tool, path) => calls.some(({ name, args }) => name === tool && (!path || args.path === path)),
    told: followUps.map(({ text }) => text).join("\n"),
  };
}
