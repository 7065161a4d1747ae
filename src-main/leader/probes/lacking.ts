// Warns of a probe whose metric the hosts do not have.
import { entryOf } from '../../../src-shared/common/collections.ts';
import { listSome } from '../../../src-shared/common/many-hosts.ts';
import type { LackingMetric, ProbeRecord } from '../../../src-shared/model/probes/probes.ts';
import type { Problem } from '../../../src-shared/model/problem.ts';
import { isDefaultProbe } from '../../experiment/probes/defaults.ts';
import { quoted } from '../../experiment/syntax/wording.ts';

export class LackingProbes {
  private readonly closestByFollower = new Map<ProbeRecord, Map<number, string | undefined>>();

  /** Gives the warning once the last of the probe's sources has said that it lacks the metric. */
  add(probe: ProbeRecord, followerId: number, { closest }: LackingMetric): Problem[] {
    // Nobody asked for these, and most hosts lack one or another.
    if (isDefaultProbe(probe)) return [];
    const lacking = entryOf(this.closestByFollower, probe, () => new Map<number, string | undefined>());
    lacking.set(followerId, closest);
    if (lacking.size < probe.sources.length) return [];
    this.closestByFollower.delete(probe);
    const suggested = [...lacking.values()].find((name) => name !== undefined);
    const message = `No host has ${quoted(probe.metric)}, so probe ${quoted(probe.name)} measures nothing.`;
    return [this.warning(suggested === undefined ? message : `${message} Did you mean ${quoted(suggested)}?`)];
  }

  /** Of the probes that only some of their sources lack. */
  rest(): Problem[] {
    return [...this.closestByFollower].map(([{ name, metric, sources }, lacking]) => {
      const where = listSome(sources.flatMap(({ followerId, label }) => (lacking.has(followerId) ? label : [])));
      return {
        ...this.warning(
          `${quoted(metric)} is missing on ${where}, so probe ${quoted(name)} has no total, rate or maximum.`,
        ),
        remedy: 'Give the probe only the hosts that have it.',
      };
    });
  }

  private warning(message: string): Problem {
    return { kind: 'measurement', code: 'probe-metric-lacking', message };
  }
}
