// Linux: namespaces, through the programs of util-linux. One process holds them, and each command joins it.
// Landlock works on more hosts, but it cannot protect `.polpo/` or `.git/hooks` inside a writable folder, nor hide a
// socket. Tools that add this by carrying out system calls for the command break FIFOs, `umask` and `/dev/stderr`.
// bubblewrap uses the same namespaces, and is not installed by default.
import { once } from "node:events";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { Socket } from "node:net";
import { basename, join } from "node:path";
import { execa } from "execa";
import { oneLine } from "../../text.js";
import { requireFreeDescriptors } from "../descriptors.js";
import { systemProgram } from "../system-program.js";
import type { Launch, OpenSandbox } from "./backend.js";
import { findBreach, parseMounts, planMounts } from "./mounts.js";
import type { SandboxPolicy } from "./policy.js";

const CAP_SYS_ADMIN = 1n << 21n;
/** What root needs to work on files and processes of any owner. With none of these can it mount, trace or make devices. */
const ROOT_KEEPS = "-all,+chown,+dac_override,+fowner,+fsetid,+kill,+setgid,+setuid,+net_bind_service";
/** These would load a command's own code into the programs that lead it in, before those give up their rights. */
const LOADER_VARIABLE = /^(LD_\w+|GCONV_PATH|LOCPATH|NLSPATH)$/;
const NAMESPACE_ADVICE =
  "It needs user namespaces. On Ubuntu, allow them with `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`; " +
  "elsewhere, see that `sysctl user.max_user_namespaces` is above 0. Most containers forbid them.";

/** `temp` is an empty folder that the policy makes writable. No sandbox can write to `scopeDir`. */
export async function open(policy: SandboxPolicy, temp: string, scopeDir: string): Promise<OpenSandbox> {
  const isPrivileged = hasCapability(CAP_SYS_ADMIN) && process.getuid?.() === 0;
  const asRoot = isPrivileged && [
    program("setpriv"),
    "--no-new-privs",
    "--inh-caps=-all",
    `--bounding-set=${ROOT_KEEPS}`,
  ];
  // An ordinary user mounts as the root of one user namespace, and works as themselves in a second that cannot unmount.
  const asUser = [program("unshare"), `--map-user=${process.getuid?.()}`, `--map-group=${process.getgid?.()}`];
  const namespaces = ["--mount", "--ipc", "--pid", ...(policy.network ? [] : ["--net"])];

  const table = join(scopeDir, `${basename(temp)}.fstab`);
  const before = parseMounts(readFileSync("/proc/self/mountinfo", "utf8"));
  writeFileSync(table, planMounts(policy, before, temp));
  const ip = policy.network ? undefined : systemProgram("ip");
  const script = [
    // Tools name files after their pid, in caches that sandboxes share. So each counts from a place of its own.
    `{ ${countFrom(2 ** 21)} || ${countFrom(2 ** 14)}; } 2>/dev/null`,
    // Some mounts cannot be reached, and so cannot be changed. The result is checked instead of the exit code.
    `${program("mount")} --no-mtab --no-canonicalize --all --fstab "$0"`,
    ...(ip ? [`${ip} link set lo up`] : []),
    'exec "$@"',
  ].join("\n");
  // As process 1, it reaps orphans, cannot be signalled from inside, and takes all with it when our pipe closes.
  const init = [program("env"), "--ignore-signal=CHLD", program("cat")];
  const unshare = [...(isPrivileged ? [] : ["--map-root-user"]), ...namespaces, "--kill-child", "--mount-proc"];
  const holder = await startHolder([...unshare, "/bin/sh", "-c", script, table, ...(asRoot || asUser), ...init]);
  rmSync(table);

  const ns = `/proc/${holder.pid}/ns`;
  const breach = findBreach(policy, parseMounts(readFileSync(`/proc/${holder.pid}/mountinfo`, "utf8")), holder.pid);
  if (breach) {
    holder.close();
    throw new Error(`${breach} (${holder.said()}).`);
  }
  const nsenter = program("nsenter");
  const enter = [
    ...[nsenter, `--mount=${ns}/mnt`, `--ipc=${ns}/ipc`, `--pid=${ns}/pid_for_children`],
    ...(policy.network ? [] : [`--net=${ns}/net`]),
    ...(asRoot || [`--user=${ns}/user`, "--preserve-credentials"]),
    ...(asRoot ? [] : [nsenter, "--user=/proc/1/ns/user", "--preserve-credentials"]),
    program("env"),
  ];
  return { isOpen: holder.isOpen, close: holder.close, wrap: (launch) => wrap(enter, launch) };
}

function wrap(enter: string[], { argv, cwd, env }: Launch): Launch {
  const variables = Object.entries(env);
  const late = variables.filter(([name]) => LOADER_VARIABLE.test(name)).map(([name, value]) => `${name}=${value}`);
  // `env` would take such a program for a variable.
  const shield = argv[0]?.includes("=") ? ["/bin/sh", "-c", 'exec "$@"', "sh"] : [];
  return {
    argv: [...enter, `--chdir=${cwd}`, "--", ...late, ...shield, ...argv],
    cwd,
    env: Object.fromEntries(variables.filter(([name]) => !LOADER_VARIABLE.test(name))),
  };
}

async function startHolder(args: string[]) {
  requireFreeDescriptors();
  const options = { cwd: "/", env: {}, extendEnv: false, detached: true, buffer: false, reject: false } as const;
  const child = execa(program("unshare"), args, options);
  let said = "";
  child.stderr.setEncoding("utf8").on("data", (text) => {
    said += text;
  });
  child.stdin.on("error", () => {}).write("\n");
  const isReady = await Promise.race([once(child.stdout, "data").then(() => true), child.then(() => false)]);
  if (!isReady || child.pid === undefined) {
    const reason = oneLine(said || ((await child).shortMessage ?? ""), 300);
    throw new Error(`${reason}. ${/unrecognized option/.test(said) ? "It needs util-linux 2.35." : NAMESPACE_ADVICE}`);
  }
  // A sandbox that nobody closes must not keep this process alive.
  const handles = [child, ...[child.stdin, child.stdout, child.stderr].filter((pipe) => pipe instanceof Socket)];
  for (const handle of handles) handle.unref();
  return {
    pid: child.pid,
    said: () => oneLine(said, 300) || "mount gave no reason",
    isOpen: () => child.exitCode === null && child.signalCode === null,
    close() {
      child.kill("SIGKILL");
      child.stdin.destroy();
    },
  };
}

/** A shell command that fails where pids do not go that high. */
function countFrom(least: number): string {
  return `echo ${Math.floor(least * (1 + Math.random() / 2))} > /proc/sys/kernel/ns_last_pid`;
}

function program(name: string): string {
  const path = systemProgram(name);
  if (path) return path;
  throw new Error(`the program ${name} is missing. Install util-linux and coreutils.`);
}

function hasCapability(bit: bigint): boolean {
  const held = /^CapEff:\s*(\w+)/m.exec(readFileSync("/proc/self/status", "utf8"))?.[1];
  return (BigInt(`0x${held ?? 0}`) & bit) !== 0n;
}
