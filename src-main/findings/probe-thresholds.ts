// What can be wrong with a threshold on a probe, once the probes are known.
import { metricOf, unitOf } from '../../src-shared/model/probes/metrics.ts';
import type { Probe } from '../../src-shared/model/probes/probes.ts';
import { formatProbeValue, readProbeResultName, unitOfStatistic } from '../../src-shared/model/probes/results.ts';
import { inputError } from '../../src-shared/model/problem.ts';
import type { Figure } from '../../src-shared/model/runs/figures.ts';
import { defaultProbes, laidOver } from '../experiment/probes/defaults.ts';
import { closestName, quoted } from '../experiment/syntax/wording.ts';
import type { Threshold } from './threshold.ts';

/** `own` are the probes that run beside the default ones. */
export function checkProbeThreshold({ text, result, probeUnit }: Threshold, own: readonly Probe[]): void {
  const named = readProbeResultName(result);
  if (!named) return;
  const probes = laidOver(own);
  const probe = probes.find(({ name }) => name === named.probe);
  if (!probe) {
    const names = probes.map(({ name }) => name);
    const closest = closestName(named.probe, names);
    throw inputError(
      `The threshold "${text}" cannot be judged, since there is no probe ${quoted(named.probe)}.`,
      `${closest ? `Did you mean ${quoted(closest)}? ` : ''}The probes are ${names.join(', ')}.`,
    );
  }
  if (named.statistic !== 'max' && metricOf(probe.metric)?.nature !== 'counter')
    throw inputError(
      `${probe.metric} is not a counter, so it has no ${named.statistic} for the threshold "${text}".`,
      `Write probe.${probe.name}.max.`,
    );
  const unit = unitOfStatistic(unitOf(probe), named.statistic);
  if (probeUnit !== undefined && probeUnit !== unit)
    throw inputError(
      `The threshold "${text}" has a unit that does not fit ${result}.`,
      `Its figures are such as ${formatProbeValue(unit.startsWith('bytes') ? 2 ** 30 : 80, unit)}. A bare number also does.`,
    );
}

/** For the end of a message, where the probe is neither a default one nor among the figures. */
export function probeSuggestion({ result }: Threshold, figures: readonly Figure[]): string {
  const named = readProbeResultName(result);
  if (!named) return '';
  const measured = figures.flatMap((figure) => readProbeResultName(figure.result)?.probe ?? []);
  const names = [...new Set([...defaultProbes.map(({ name }) => name), ...measured])];
  const closest = !names.includes(named.probe) && closestName(named.probe, names);
  return closest ? ` Did you mean ${quoted(closest)}?` : '';
}
