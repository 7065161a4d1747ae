import { type ProbeChart, ProbeChartBuilder } from '../../../src-shared/presentation/probe-charts.ts';
import type { StoredRun } from '../history/stored-run.ts';

export async function probeChartsOf(run: StoredRun): Promise<ProbeChart[]> {
  const charts: ProbeChart[] = [];
  for await (const { probe, lines } of run.probes()) {
    const builder = new ProbeChartBuilder(probe);
    for await (const line of lines()) {
      if ('value' in line) builder.add(line);
      else builder.isRemoved = true;
    }
    charts.push(builder.chart());
  }
  return charts;
}
