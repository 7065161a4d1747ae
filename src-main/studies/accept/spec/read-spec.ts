import { type AcceptanceSpec, specMemoryKinds } from '../../../../src-shared/model/acceptance/spec.ts';
import {
  type Diagnostic,
  describeDiagnostic,
  type FieldIssue,
  type FieldPath,
  isError,
} from '../../../../src-shared/model/experiment/diagnostic.ts';
import { throwIfAny } from '../../../../src-shared/model/problem.ts';
import type { SpecFile } from '../../../../src-shared/wire/generated/messages.ts';
import { readSourceFile } from '../../../experiment/config-file.ts';
import { readMessage } from '../../../experiment/read-message.ts';
import { snakeName } from '../../../experiment/syntax/fields.ts';
import { quoted } from '../../../experiment/syntax/wording.ts';
import * as notations from './notations.ts';

type Written = Partial<SpecFile>;
type FieldsOf<Value> = { [Name in keyof SpecFile]: SpecFile[Name] extends Value ? Name : never }[keyof SpecFile];

const CONFIG_FIELDS = /^(group_?size|traffic_?patterns)$/i;
const RDMA_MTUS = [256, 512, 1024, 2048, 4096];

const memoryKind: notations.Notation<(typeof specMemoryKinds)[number]> = {
  needs: 'host, cuda or rocm',
  read: (text) => specMemoryKinds.find((kind) => kind === text.toLowerCase()),
};

/** It goes by what is written, since a written 0 is a limit and an absent field is none. */
function specOf(written: Written): { spec: AcceptanceSpec; issues: FieldIssue[] } {
  const issues: FieldIssue[] = [];
  const refuse = (name: string, rest: string, ...below: FieldPath): undefined => {
    const field = snakeName({ name });
    issues.push({ severity: 'error', path: [field, ...below], message: `${field} ${rest}` });
    return undefined;
  };
  const read = <Value>(
    name: string,
    text: string,
    { read: parse, needs }: notations.Notation<Value>,
    ...below: FieldPath
  ) => parse(text.trim()) ?? refuse(name, `needs ${needs}, not ${quoted(text)}.`, ...below);
  const one = <Value>(name: FieldsOf<string>, notation: notations.Notation<Value>): Value | undefined => {
    const text = written[name];
    return text === undefined ? undefined : read(name, text, notation);
  };
  const list = <Value>(name: FieldsOf<string[]>, notation: notations.Notation<Value>): Value[] | undefined =>
    written[name]?.length === 0
      ? refuse(name, 'is an empty list. Give it a value, or take it out.')
      : written[name]?.flatMap((text, index) => read(name, text, notation, index) ?? []);
  const whole = (name: FieldsOf<number>, fits: (value: number) => boolean, needs: string): number | undefined => {
    const value = written[name];
    return value === undefined || fits(value) ? value : refuse(name, `needs ${needs}, not ${value}.`);
  };

  const spec: AcceptanceSpec = {
    adaptersPerHost: whole('adaptersPerHost', (count) => count > 0, 'at least 1'),
    gpusPerHost: written.gpusPerHost,
    models: list('model', notations.model),
    firmware: list('firmware', notations.firmware),
    linkRateGbps: one('linkRate', notations.linkRate),
    pcie: one('pcie', notations.pcieLink),
    mtuBytes: whole(
      'mtu',
      (bytes) => RDMA_MTUS.includes(bytes),
      'the RDMA MTU: 256, 512, 1024, 2048 or 4096 (which an Ethernet MTU of 4200 or more gives)',
    ),
    losslessPriority: whole('losslessPriority', (priority) => priority <= 7, 'a priority from 0 to 7'),
    lineRateShare: one('lineRateShare', notations.share('90%')),
    latencyNs: one('latency', notations.latency),
    oversubscription: one('oversubscription', notations.oversubscription),
    errorCounters: written.errorCounters ?? undefined,
    memory: list('memory', memoryKind),
    burnInNs: one('burnIn', notations.burnInLength),
    linkFlaps: written.linkFlaps,
    throughputSag: one('throughputSag', notations.share('10%')),
  };
  if (spec.gpusPerHost === 0 && spec.memory?.some((kind) => kind !== 'host'))
    refuse('memory', "asks for GPUs' memory, but gpus_per_host is 0.");
  if (spec.memory?.includes('cuda') && spec.memory.includes('rocm'))
    refuse('memory', 'takes cuda or rocm, not both. Accept each kind of host with a spec of its own.');
  return { spec: Object.fromEntries(Object.entries(spec).filter(([, value]) => value !== undefined)), issues };
}

/** The spec is null if any of the diagnostics is an error. */
export function readSpec(source: Uint8Array | string): { spec: AcceptanceSpec | null; diagnostics: Diagnostic[] } {
  const { written, diagnostics } = readMessage('SpecFile', source, {
    check: (_, given) => specOf(given).issues,
    otherKind: (names) =>
      names.some((name) => CONFIG_FIELDS.test(name))
        ? "This is an experiment's config, not an acceptance's spec."
        : undefined,
  });
  return { spec: diagnostics.some(isError) ? null : specOf(written).spec, diagnostics };
}

/** Throws an input ProblemError that lists every mistake as `name:line:column: message`. A doubtful value is one too. */
export function specFrom(source: Uint8Array | string, name: string): AcceptanceSpec {
  const { spec, diagnostics } = readSpec(source);
  throwIfAny(
    diagnostics.map((one) => ({
      kind: 'input',
      code: 'bad-input',
      message: describeDiagnostic(name, { ...one, severity: 'error' }),
    })),
  );
  return spec ?? {};
}

export async function loadSpecFile(path: string): Promise<AcceptanceSpec> {
  return specFrom(await readSourceFile(path), path);
}
