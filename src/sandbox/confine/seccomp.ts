// The filter on system calls, as the classic BPF program that bubblewrap's `--seccomp` takes. It refuses what reaches
// past a namespace, and the parts of the kernel that are most often used to attack it. `ptrace`, nested namespaces and
// Unix sockets stay, since debuggers, Chromium and process pools need them.
import { constants } from 'node:os';

const { EPERM, ENOSYS, EAFNOSUPPORT } = constants.errno;

/** Each call's number on x86-64 and on arm64. */
type Numbers = readonly [x64: number, arm64?: number];

const REFUSED: Record<string, Numbers> = {
  // The kernel's keyrings and its log are the host's own.
  add_key: [248, 217],
  request_key: [249, 218],
  keyctl: [250, 219],
  syslog: [103, 116],
  open_by_handle_at: [304, 265],
  bpf: [321, 280],
  perf_event_open: [298, 241],
  userfaultfd: [323, 282],
  init_module: [175, 105],
  finit_module: [313, 273],
  delete_module: [176, 106],
  kexec_load: [246, 104],
  kexec_file_load: [320, 294],
  reboot: [169, 142],
  swapon: [167, 224],
  swapoff: [168, 225],
  acct: [163, 89],
  quotactl: [179, 60],
  iopl: [172],
  ioperm: [173],
};
/** `io_uring` makes calls that no filter sees. Programs do without it when the kernel seems to lack it. */
const ABSENT: Record<string, Numbers> = {
  io_uring_setup: [425, 425],
  io_uring_enter: [426, 426],
  io_uring_register: [427, 427],
};
/** An overlay gives a file that is read with this no new access time. Programs then read it in the usual way. */
const UNRECORDED_READS: Record<string, Numbers> = { copy_file_range: [326, 285] };
const IOCTL: Numbers = [16, 29];
/** `TIOCSTI` and `TIOCLINUX` type into a terminal. */
const TYPING = [0x5412, 0x541c];
const SOCKET: Numbers = [41, 198];
const SOCKETPAIR: Numbers = [53, 199];
/** Unix, IPv4, IPv6 and netlink. Others, such as `AF_VSOCK`, are not confined by a network namespace. */
const FAMILIES = [1, 2, 10, 16];

const PROCESSORS: Partial<Record<string, { column: 0 | 1; auditId: number }>> = {
  x64: { column: 0, auditId: 0xc000003e },
  arm64: { column: 1, auditId: 0xc00000b7 },
};
/** The calls of x86-64's x32 interface have numbers from here on. */
const X32 = 0x40000000;

/** Offsets in `struct seccomp_data`. An argument's is that of its low 32 bits. */
const [NUMBER, ARCHITECTURE, FIRST_ARGUMENT, SECOND_ARGUMENT] = [0, 4, 16, 24];
const [ALLOW, KILL, FAIL] = [0x7fff0000, 0x80000000, 0x00050000];
const [LOAD, JUMP_IF_EQUAL, JUMP_IF_AT_LEAST, RETURN] = [0x20, 0x15, 0x35, 0x06];

type Instruction = readonly [code: number, ifTrue: number, ifFalse: number, value: number];

const load = (offset: number): Instruction => [LOAD, 0, 0, offset];
const give = (verdict: number): Instruction => [RETURN, 0, 0, verdict];
/** Runs `then`, which must end with a verdict, if what was loaded last is `value`. */
const when = (value: number | undefined, ...then: Instruction[]): Instruction[] =>
  value === undefined ? [] : [[JUMP_IF_EQUAL, 0, then.length, value], ...then];

/** Gives no filter for a processor whose numbers are not listed here. */
export function systemCallFilter(processor: string = process.arch, { recordsReads = false } = {}): Buffer | undefined {
  const { column, auditId } = PROCESSORS[processor] ?? {};
  if (column === undefined) return undefined;
  const failAll = (calls: Record<string, Numbers>, errno: number): Instruction[] =>
    Object.values(calls).flatMap((numbers) => when(numbers[column], give(FAIL | errno)));
  const typing = TYPING.flatMap((request) => when(request, give(FAIL | EPERM)));
  const families = FAMILIES.flatMap((family) => when(family, give(ALLOW)));
  const program: Instruction[] = [
    load(ARCHITECTURE),
    // A 32-bit program has other numbers for its calls.
    [JUMP_IF_EQUAL, 1, 0, auditId ?? 0],
    give(KILL),
    load(NUMBER),
    [JUMP_IF_AT_LEAST, 0, 1, X32],
    give(FAIL | ENOSYS),
    ...when(IOCTL[column], load(SECOND_ARGUMENT), ...typing, give(ALLOW)),
    ...[SOCKET, SOCKETPAIR].flatMap((numbers) =>
      when(numbers[column], load(FIRST_ARGUMENT), ...families, give(FAIL | EAFNOSUPPORT)),
    ),
    ...failAll(REFUSED, EPERM),
    ...failAll({ ...ABSENT, ...(recordsReads && UNRECORDED_READS) }, ENOSYS),
    give(ALLOW),
  ];
  const bytes = Buffer.alloc(program.length * 8);
  for (const [index, [code, ifTrue, ifFalse, value]] of program.entries()) {
    bytes.writeUInt16LE(code, index * 8);
    bytes.writeUInt8(ifTrue, index * 8 + 2);
    bytes.writeUInt8(ifFalse, index * 8 + 3);
    bytes.writeUInt32LE(value, index * 8 + 4);
  }
  return bytes;
}
