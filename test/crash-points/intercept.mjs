// Wraps every way in which a process changes the world outside it, and reports each change once it is made.
import childProcess from "node:child_process";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import net from "node:net";
import { basename } from "node:path";

/** The mutating calls of `node:fs`, each with the position of the argument that names what it changes. */
const TARGETS = {
  ...{ open: 0, write: 0, writev: 0, writeFile: 0, appendFile: 0, truncate: 0, ftruncate: 0, chmod: 0, fchmod: 0 },
  ...{ mkdir: 0, mkdtemp: 0, rm: 0, rmdir: 0, unlink: 0, rename: 1, link: 1, symlink: 1, copyFile: 1, cp: 1 },
};

/**
 * `report` gets `{ action, path?, text?, pid?, onTimer }`. What a kill cannot tell from the change before it is left out:
 * a sync, an open that creates nothing, the removal of what is not there. Its own calls are not reported.
 */
export function intercept(report) {
  const openFiles = new Map();
  let depth = 0;
  let onTimer = false;

  /** Node builds some calls from others, and only the outermost counts. */
  function quietly(work) {
    depth++;
    try {
      return work();
    } finally {
      depth--;
    }
  }
  const tell = (change) => quietly(() => report({ ...change, onTimer }));

  /** `before` looks at a call, and returns what to do with its result once it has succeeded. */
  function wrap(owner, name, style, before) {
    const original = owner[name];
    if (!original) return;
    owner[name] = function (...args) {
      const after = depth === 0 && quietly(() => before(args, this));
      if (!after) return original.apply(this, args);
      if (style === "callback") {
        const callback = args.pop();
        args.push((error, ...results) => {
          if (!error) after(results[0]);
          callback(error, ...results);
        });
      }
      const result = quietly(() => original.apply(this, args));
      if (style === "sync") after(result);
      if (style !== "promise") return result;
      return result.then((value) => {
        after(value);
        return value;
      });
    };
    Object.defineProperties(owner[name], Object.getOwnPropertyDescriptors(original));
  }

  function fileCall(action, args) {
    const target = args[TARGETS[action]];
    const path = typeof target === "number" ? openFiles.get(target) : (openFiles.get(target?.fd) ?? String(target));
    if (path === undefined) return undefined;
    const existed = fs.lstatSync(path, { throwIfNoEntry: false }) !== undefined;
    if (action === "open") return (opened) => noteOpen(opened, path, existed);
    if (action === "mkdir" ? existed : action === "rm" && !existed) return undefined;
    const isWrite = action.startsWith("write");
    return () => tell({ action: isWrite ? "write" : action, path, text: isWrite ? String(args[1]) : undefined });
  }

  function noteOpen(opened, path, existed) {
    openFiles.set(opened.fd ?? opened, path);
    if (typeof opened !== "number") {
      for (const name of ["write", "writev", "writeFile", "appendFile", "truncate", "chmod"]) {
        wrap(opened, name, "promise", (args) => fileCall(name, [opened.fd, ...args]));
      }
    }
    if (!existed) tell({ action: "create", path });
  }

  for (const action of Object.keys(TARGETS)) {
    const before = (args) => fileCall(action, args);
    wrap(fs, `${action}Sync`, "sync", before);
    wrap(fs, action, "callback", before);
    wrap(fs.promises, action, "promise", before);
  }

  const inputs = new WeakSet();
  // Every asynchronous way to start a process ends in this method.
  wrap(childProcess.ChildProcess.prototype, "spawn", "sync", ([{ file }], child) => () => {
    if (child.stdin) inputs.add(child.stdin);
    tell({ action: `spawn ${basename(file)}`, pid: child.pid });
  });
  for (const name of ["spawnSync", "execFileSync", "execSync"]) {
    wrap(
      childProcess,
      name,
      "sync",
      ([file]) =>
        () =>
          tell({ action: `spawn ${basename(file)}` }),
    );
  }

  const operations = new WeakMap();
  wrap(net.Server.prototype, "listen", "sync", () => () => tell({ action: "listen" }));
  wrap(net.Socket.prototype, "push", "sync", ([chunk], socket) => {
    const operation = socket.server && /"operation":"([\w.]+)"/.exec(String(chunk))?.[1];
    if (operation) operations.set(socket, operation);
  });
  // A short message to a pipe or a local socket is with the kernel by the time that the call returns.
  for (const name of ["write", "end"]) {
    wrap(net.Socket.prototype, name, "sync", ([chunk], socket) => {
      if (chunk && inputs.has(socket)) return () => tell({ action: "assign" });
      const type = operations.has(socket) && /"type":"(\w+)"/.exec(String(chunk))?.[1];
      if (type && type !== "alive") return () => tell({ action: `acknowledge ${operations.get(socket)}: ${type}` });
    });
  }

  const { setInterval } = globalThis;
  globalThis.setInterval = (callback, ...rest) =>
    setInterval(
      (...args) => {
        onTimer = true;
        try {
          callback(...args);
        } finally {
          onTimer = false;
        }
      },
      ...rest,
    );

  syncBuiltinESMExports();
}
