# Runs a program, and prints what it and all its descendants used. Node can neither adopt orphans nor read this.
import ctypes, json, os, resource, subprocess, sys

PR_SET_CHILD_SUBREAPER = 36

# The kernel counts a process for whoever waits for it. A sandbox's first process outlives its parent, so it is adopted.
if sys.platform == "linux" and ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
    sys.exit("Orphans cannot be adopted here, so their CPU would not be counted.")
program = subprocess.Popen(sys.argv[1:], stdout=sys.stderr)
try:
    while True:
        pid, status = os.wait()
        if pid == program.pid:
            code = os.waitstatus_to_exitcode(status)
except ChildProcessError:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
megabytes = used.ru_maxrss / 2 ** (20 if sys.platform == "darwin" else 10)
print(json.dumps({"cpuMs": (used.ru_utime + used.ru_stime) * 1000, "peakMb": megabytes}))
sys.exit(code)
