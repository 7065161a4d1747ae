import { type Diagnostic, describeDiagnostic, isError } from '../../../src-shared/model/experiment/diagnostic.ts';
import type { Probe } from '../../../src-shared/model/probes/probes.ts';
import { throwIfAny } from '../../../src-shared/model/problem.ts';
import type { ProbeFile } from '../../../src-shared/wire/generated/messages.ts';
import { readSourceFile } from '../config-file.ts';
import { readMessage } from '../read-message.ts';
import { laidOver } from './defaults.ts';
import { checkProbes, type ProbeSetting, probeOf } from './definitions.ts';

const CONFIG_FIELDS = /^(group_?size|traffic_?patterns)$/i;

export function readProbeFile(
  source: Uint8Array | string,
  setting: ProbeSetting,
): { message: ProbeFile | null; diagnostics: Diagnostic[] } {
  return readMessage('ProbeFile', source, {
    check: ({ probes }) => checkProbes(probes, setting),
    otherKind: (names) =>
      names.some((name) => CONFIG_FIELDS.test(name))
        ? "This is an experiment's config, not a file of probes."
        : undefined,
  });
}

/** Throws an input ProblemError that lists every mistake, each as `describe` writes it. */
export function readProbes(
  source: Uint8Array | string,
  describe: (mistake: Diagnostic) => string,
  setting: ProbeSetting = {},
): Probe[] {
  const { message, diagnostics } = readProbeFile(source, setting);
  throwIfAny(diagnostics.filter(isError).map((one) => ({ kind: 'input', code: 'bad-input', message: describe(one) })));
  return message?.probes.map(probeOf) ?? [];
}

/** The file's probes, if there is a file, laid over those that the run has anyway. Mistakes are listed as `file:line:column: message`. */
export async function loadProbeFile(
  path: string | undefined,
  { groupSize, beside = [] }: ProbeSetting = {},
): Promise<Probe[]> {
  if (path === undefined) return [...beside];
  const describe = (mistake: Diagnostic): string => describeDiagnostic(path, mistake);
  return laidOver(readProbes(await readSourceFile(path), describe, { groupSize, beside: laidOver(beside) }), beside);
}
