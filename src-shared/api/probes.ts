import { z } from 'zod';
import type { PortErrors } from '../model/probes/probes.ts';
import type { ProbeChart } from '../presentation/probe-charts.ts';
import { call, event, pickedFile } from './define.ts';

export interface ProbeView {
  charts: ProbeChart[];
  errorCounters: PortErrors[];
  /** Probes can be added and removed. */
  isOpen: boolean;
}

const run = z.object({ id: z.string().min(1) });

export const probesApi = {
  /** Of the run that is going on, or of a stored one. */
  view: call(run).returns<ProbeView>(),
  changed: event<{ id: string }>(),
  /** `text` is a probe file's. */
  add: call(run.extend({ text: z.string() })).returns(),
  addFile: call(run.extend({ file: pickedFile })).returns(),
  remove: call(run.extend({ name: z.string() })).returns(),
};
