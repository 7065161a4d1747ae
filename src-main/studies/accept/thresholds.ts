// Holds each adapter to the thresholds that were given with the acceptance, so that one that misses does not pass.
import type { Acceptance } from '../../../src-shared/model/acceptance/record.ts';
import { formatResult } from '../../../src-shared/model/runs/figures.ts';
import { NO_CRITERIA, verdictOn } from '../../findings/judge.ts';
import { judgedAcceptance } from '../../findings/subjects.ts';
import { atLeast } from './reproduce.ts';
import type { Testbed } from './testbed.ts';

export async function holdToThresholds(bed: Testbed, record: Acceptance): Promise<void> {
  const { fabric, setting } = bed;
  for (const id of bed.ids) {
    const [{ adapter }, host] = [bed.port(id), setting.ledger.host(fabric.port(id).host)];
    const alone = judgedAcceptance({ ...record, hosts: [{ ...host, adapters: [adapter] }] });
    for (const { met, value, limit, result, threshold } of (await verdictOn(alone, record.criteria ?? NO_CRITERIA))
      .checks) {
      const check = result === 'throughput' ? 'bandwidth' : 'latency';
      if (met || value === null || limit === null || adapter.checks[check].status === 'fail') continue;
      const side = result === 'throughput' && value !== adapter.figures.sendGbps ? 'to' : 'from';
      const [path] = fabric.pathsFrom(id, side, check, () => true);
      const flow = path && fabric.flow(path);
      const measured = formatResult(result, value);
      const command =
        flow &&
        (check === 'bandwidth'
          ? bed.bandwidthCommand([flow], atLeast(result, limit))
          : bed.latencyCommand(flow, limit));
      const message = `${adapter.alias} missed ${threshold}: at best it gave ${measured}.`;
      bed.charge(
        [id],
        { code: 'threshold', message, remedy: null, evidence: [], expected: threshold, measured, command },
        check,
      );
    }
  }
}
