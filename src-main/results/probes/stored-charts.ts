import { type ProbeChart, ProbeChartBuilder } from '../../../src-shared/presentation/probe-charts.ts';
import type { StoredRun } from '../history/stored-run.ts';

export async function probeChartsOf(run: StoredRun): Promise<ProbeChart[]> {
  const kept = await run.keptCharts?.();
  if (kept) return kept.probes;
  const charts: ProbeChart[] = [];
  for await (const { probe, batches } of run.probes()) {
    const builder = new ProbeChartBuilder(probe);
    for await (const batch of batches())
      for (const line of batch) {
        if ('value' in line) builder.add(line);
        else builder.isRemoved = true;
      }
    charts.push(builder.chart());
  }
  return charts;
}
