// Problems as they travel in google.rpc.Status.

import { type Problem, type ProblemKind, problemKinds } from '../model/problem.ts';
import type { ProblemCode } from '../model/problem-codes.ts';
import { decode, encode, type Init } from './codec.ts';
import type { Status, WireProblem } from './generated/messages.ts';

export const StatusCode = {
  OK: 0,
  CANCELLED: 1,
  INVALID_ARGUMENT: 3,
  DEADLINE_EXCEEDED: 4,
  RESOURCE_EXHAUSTED: 8,
  FAILED_PRECONDITION: 9,
  ABORTED: 10,
  UNIMPLEMENTED: 12,
  INTERNAL: 13,
  UNAVAILABLE: 14,
  DATA_LOSS: 15,
  UNAUTHENTICATED: 16,
} as const;

const PROBLEM_TYPE = 'type.googleapis.com/verbslab.WireProblem';

const codes: Partial<Record<ProblemKind, number>> = {
  input: StatusCode.INVALID_ARGUMENT,
  device: StatusCode.FAILED_PRECONDITION,
  resources: StatusCode.RESOURCE_EXHAUSTED,
  fabric: StatusCode.UNAVAILABLE,
  validation: StatusCode.DATA_LOSS,
  lost: StatusCode.UNAVAILABLE,
  timeout: StatusCode.DEADLINE_EXCEEDED,
  interrupted: StatusCode.ABORTED,
};

export const OK: Status = { code: StatusCode.OK, message: '', details: [] };

export function toWire({ kind, code, message, remedy, values = {} }: Problem): WireProblem {
  return { kind, code: code ?? '', message, remedy: remedy ?? '', values };
}

/** A code is kept as it came, also one that only a later version knows. */
export function fromWire({ kind, code, message, remedy, values }: WireProblem): Problem {
  return {
    kind: problemKinds.find((known) => known === kind) ?? 'internal',
    code: (code || 'unstated') as ProblemCode,
    message,
    ...(remedy ? { remedy } : {}),
    ...(Object.keys(values).length > 0 && { values }),
  };
}

/** With no details, as it goes into a report: other tools could not read ours. */
export function plainStatus({ kind, message, remedy }: Problem): Status {
  return { code: codes[kind] ?? StatusCode.INTERNAL, message: remedy ? `${message} ${remedy}` : message, details: [] };
}

export function toStatus(problem: Problem | undefined): Init<Status> {
  if (!problem) return OK;
  return {
    ...plainStatus(problem),
    details: [{ type_url: PROBLEM_TYPE, value: encode('WireProblem', toWire(problem)) }],
  };
}

export function fromStatus(status: Status | null): Problem | undefined {
  if (!status || status.code === StatusCode.OK) return undefined;
  const detail = status.details.find(({ type_url }) => type_url === PROBLEM_TYPE);
  if (detail) return fromWire(decode('WireProblem', detail.value));
  const kind = status.code === StatusCode.ABORTED ? 'interrupted' : 'protocol';
  return {
    kind,
    code: 'unstated',
    message: `${status.message || 'failed without saying why'} (status ${status.code})`,
  };
}
