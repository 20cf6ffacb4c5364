// Turns a split bundle into what src/runner/boot/chunks.ts loads.
import { isBuiltin } from "node:module";
import { basename } from "node:path";
import { transform } from "esbuild";

/** esbuild splits only ES modules, and V8's code cache takes only scripts. So each chunk becomes one function. */
export async function asScript({ path, text }) {
  const { code } = await transform(text.replace(/(?<![.\w$]|async )import\((?!')/g, "__import("), {
    format: "cjs",
    target: "node20",
    define: { "import.meta": "__meta" },
    // Names stay, so that a stack trace can be read, and the charts can name a combined guard by its function.
    minifyWhitespace: true,
    lineLimit: 200,
    logLevel: "error",
  });
  // esbuild escapes all but comments and regular expressions. V8 keeps ASCII text in half the memory.
  const ascii = withLightInterop(code).replace(
    /[\u0080-\uffff]/g,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  return { path, contents: Buffer.from(`(function(module,require,__import,__meta){"use strict";${ascii}\n})`) };
}

/** esbuild copies each export behind a second getter, and in every chunk all of each of Node's modules that it imports. */
function withLightInterop(code) {
  return code
    .replace("module.exports=__toCommonJS(stdin_exports)", "module.exports=stdin_exports")
    .replace(/=__toESM\((require\("node:[\w/]+"\))\)/g, "={__proto__:$1,default:$1}");
}

export function manifestOf({ outputs }, entryPoint) {
  const packagesOf = (path) =>
    outputs[path].imports
      .filter(({ kind, path }) => kind === "import-statement" && !isBuiltin(path))
      .flatMap(({ external, path }) => (external ? path : packagesOf(path)));
  const nameOf = (path) => `./${basename(path)}`;
  const chunks = Object.keys(outputs);
  const packages = chunks.map((path) => [nameOf(path), [...new Set(packagesOf(path))]]);
  return {
    main: nameOf(chunks.find((path) => outputs[path].entryPoint === entryPoint)),
    chunks: chunks.map(nameOf),
    packages: Object.fromEntries(packages.filter(([, names]) => names.length > 0)),
  };
}
