import type { ProblemCode } from './problem-codes.ts';

/** The classes of error. They are stored in run folders, so names are only ever added. */
export const problemKinds = [
  /** The user's config, flags or files. Exit status 2. */
  'input',
  'ssh',
  'deploy',
  /** An adapter, its port or its settings. */
  'device',
  /** Memory, queues, cores or disk that a host would not give. */
  'resources',
  /** Packets that do not arrive, and operations that fail or stall. */
  'fabric',
  'validation',
  /** A follower or leader that died or fell silent. */
  'lost',
  'timeout',
  'protocol',
  /** Something that bears on how far a figure can be trusted. */
  'measurement',
  /** A campaign's own command that could not start, or failed. */
  'command',
  'interrupted',
  'internal',
] as const;

export type ProblemKind = (typeof problemKinds)[number];

export type ProblemValues = Record<string, string>;

/** An error or a warning: what happened, where, and what to try. */
export interface Problem {
  kind: ProblemKind;
  /** Which problem it is. Code goes by this, and never by the words. */
  code: ProblemCode;
  /** Reads on from the host's name: "could not register 512 MiB, because ...". */
  message: string;
  remedy?: string;
  /** What the words are made of, for code that needs it. */
  values?: ProblemValues;
  /** A host's name, or a follower's alias. For several, a few of their names: "a, b, c and 61 more". */
  host?: string;
  /** All of them, where several share the problem. */
  hosts?: string[];
  followerId?: number;
}

export const INTERRUPTED: Problem = {
  kind: 'interrupted',
  code: 'interrupted',
  message: 'The run was stopped before its end.',
};

export function describeProblem({ message, remedy, host, followerId }: Problem): string {
  const id = followerId === undefined ? undefined : `follower ${followerId}`;
  const place = host && id ? `${host} (${id})` : (host ?? id);
  return `${place ? `${place}: ` : ''}${message}${remedy ? ` ${remedy}` : ''}`;
}

/** An expected failure, shown to the user without a stack trace. */
export class ProblemError extends Error {
  readonly problems: readonly [Problem, ...Problem[]];

  constructor(first: Problem, ...rest: Problem[]) {
    super([first, ...rest].map(describeProblem).join('\n'));
    this.problems = [first, ...rest];
  }
}

export function inputError(message: string, remedy?: string, code: ProblemCode = 'bad-input'): ProblemError {
  return new ProblemError({ kind: 'input', code, message, remedy });
}

export function throwIfAny(problems: readonly Problem[]): void {
  const [first, ...rest] = problems;
  if (first) throw new ProblemError(first, ...rest);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function problemsOf(error: unknown): readonly [Problem, ...Problem[]] {
  return error instanceof ProblemError
    ? error.problems
    : [{ kind: 'internal', code: 'unexpected-error', message: messageOf(error) }];
}
