import { standingOfRecord } from '../findings/findings.ts';
import { verdictOfRecord } from '../results/store/open-record.ts';
import type { Service } from './context.ts';
import type { Shared } from './shared.ts';

export function sizesService({ records, studies }: Shared): Service<'sizes'> {
  return {
    async open({ id }) {
      const record = await records.open(id, ['sizes']);
      const verdict = await verdictOfRecord(record);
      const { record: current, step, note } = studies.progress ?? {};
      const doing = note?.code === 'waiting-for-hosts' ? note.message : (step?.activity ?? 'Starting');
      const activity = !record.isCopy && current?.id === record.id ? doing : null;
      return { sweep: record.sweep, verdict, standing: standingOfRecord(record, verdict), activity };
    },
    stop: ({ id }) => studies.stop('sizes', id),
  };
}
