import { FABRIC_ACTIVITY } from '../../src-shared/api/screen-titles.ts';
import { inputError } from '../../src-shared/model/problem.ts';
import { exportCheck } from '../reports/fabric/export-check.ts';
import { listChecks, openStoredCheck } from '../results/fabric-store.ts';
import type { Checking } from '../studies/fabric/check.ts';
import type { AppContext, Service } from './context.ts';
import { launcherForTarget } from './hosts/launchers.ts';

/** Pages fetch the whole check at each piece of news, so a large one is announced less often. */
const PATHS_PER_MS = 20;
const LEAST_PAUSE_MS = 100;

interface Running {
  stopper: AbortController;
  checking?: Checking;
}

export function fabricService(context: AppContext): Service<'fabric'> {
  let running: Running | undefined;
  let news: NodeJS.Timeout | undefined;

  function announce(id: string, pathCount: number): void {
    news ??= setTimeout(
      () => {
        news = undefined;
        context.emit('fabric.checkChanged', { id });
      },
      LEAST_PAUSE_MS + pathCount / PATHS_PER_MS,
    );
  }

  const open: Service<'fabric'>['open'] = async ({ id }) => {
    const checking = running?.checking;
    if (checking?.record.id === id) return { check: checking.record, progress: checking.progress };
    return { check: (await openStoredCheck(id)).check, progress: null };
  };

  return {
    start({ target, quick, timeNs }) {
      if (running) throw inputError('A fabric check is running already.', 'Wait for it, or stop it.');
      const own: Running = { stopper: new AbortController() };
      running = own;
      return new Promise((resolve, reject) => {
        const work = async (quitting: AbortSignal): Promise<void> => {
          try {
            // Loaded only now, because gRPC is slow to start.
            const { startCheck } = await import('../studies/fabric/recorded-check.ts');
            const { checking, ended } = await startCheck({
              launcher: await launcherForTarget(context, target),
              quick,
              timeNs,
              signal: AbortSignal.any([quitting, own.stopper.signal]),
              onChange: (_progress, { id, paths }) => announce(id, paths.length),
            });
            own.checking = checking;
            resolve(checking.record.id);
            context.emit('fabric.listChanged', null);
            await ended;
          } finally {
            running = undefined;
          }
          context.emit('fabric.checkChanged', { id: own.checking.record.id });
          context.emit('fabric.listChanged', null);
        };
        context.during(FABRIC_ACTIVITY, work).catch(reject);
      });
    },
    stop: () => running?.stopper.abort(),
    list: async () => ({ ...(await listChecks()), runningId: running?.checking?.record.id ?? null }),
    open,
    async export({ id, format }) {
      const { check } = await open({ id });
      return { fileName: `fabric-${check.id}.${format}`, content: exportCheck(check, format) };
    },
  };
}
