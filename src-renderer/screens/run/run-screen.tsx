import './run.css';
import { type ReactNode, useLayoutEffect } from 'react';
import { rejoin, useLive } from '../../state/live-store.ts';
import { setQuery, useRoute } from '../../state/router.ts';
import { useRunRequest } from '../../state/run-request.ts';
import { chooseTarget, HANDED, targetAt, useSetUp } from '../../state/set-up-store.ts';
import { Screen } from '../../ui/layout.tsx';
import { ErrorState, Loading } from '../../ui/states.tsx';
import { announce } from '../../ui/toasts.tsx';
import { LiveRunView } from './live-run-view.tsx';
import { SetUpView } from './set-up-view.tsx';

export default function RunScreen(): ReactNode {
  const { run, isKnown, problems } = useLive();
  const requested = useRunRequest((request) => request.experiment);
  const leftRunId = useSetUp((setUp) => setUp.leftRunId);
  useLayoutEffect(() => {
    if (!requested || !isKnown) return;
    useRunRequest.setState({ experiment: null });
    useSetUp.setState({ test: 'experiment', handed: requested, chosenKey: HANDED });
    if (run?.outcome === 'running') announce(`"${requested.name}" will be under New run, once this one has ended.`);
    else useSetUp.setState({ leftRunId: run?.id ?? null });
  }, [requested, isKnown, run]);
  const list = useRoute((route) => route.query.hosts);
  useLayoutEffect(() => {
    if (list === undefined || !isKnown) return;
    setQuery({ hosts: undefined });
    chooseTarget(targetAt(list, useSetUp.getState().target.fabric?.device));
    if (run?.outcome !== 'running') useSetUp.setState({ leftRunId: run?.id ?? null });
  }, [list, isKnown, run]);
  if (!isKnown) {
    return (
      <Screen title="Run">
        {problems.length > 0 ? <ErrorState problems={problems} onRetry={() => void rejoin()} /> : <Loading />}
      </Screen>
    );
  }
  return run && run.id !== leftRunId ? <LiveRunView key={run.id} run={run} /> : <SetUpView />;
}
