import './shell.css';
import { Component, type ReactNode, Suspense, useEffect } from 'react';
import { ACCEPT_ACTIVITY, FABRIC_ACTIVITY, QUEUE_ACTIVITY } from '../../src-shared/api/screen-titles.ts';
import { type Problem, problemsOf } from '../../src-shared/model/problem.ts';
import { VERSION } from '../../src-shared/model/version.ts';
import { useConnection } from '../platform/connection.ts';
import { useAppEvent, useQuery } from '../platform/hooks.ts';
import { useHistoryPlace } from '../state/history-place.ts';
import { hrefTo, navigate, useRoute } from '../state/router.ts';
import { Button } from '../ui/button.tsx';
import { Questions } from '../ui/dialog.tsx';
import { Icon } from '../ui/icon.tsx';
import { EmptyState, ErrorState, Loading } from '../ui/states.tsx';
import { chooseTheme, useTheme } from '../ui/theme.ts';
import { attempt, Toasts } from '../ui/toasts.tsx';
import { screens } from './screens.ts';
import { SshDialogs } from './ssh-dialogs.tsx';

const nextTheme = { system: 'light', light: 'dark', dark: 'system' } as const;
const screenOfActivity: Record<string, string> = {
  [QUEUE_ACTIVITY]: 'campaigns',
  [FABRIC_ACTIVITY]: 'fabric',
  [ACCEPT_ACTIVITY]: 'accept',
};

function Navigation({ current }: { current: string }): ReactNode {
  const theme = useTheme((state) => state.choice);
  const historyPlace = useHistoryPlace();
  const { value: activities = [] } = useQuery('app.activities');
  return (
    <nav className="rail" aria-label="Screens">
      <span className="rail-mark" title={`VerbsLab ${VERSION}`}>
        <Icon name="mark" size={22} />
      </span>
      {screens.map(({ id, title, icon }) => (
        <a
          key={id}
          href={hrefTo(id, id === 'results' ? historyPlace : {})}
          aria-current={id === current ? 'page' : undefined}
        >
          <Icon name={icon} size={20} />
          {title}
          {activities.some((activity) => id === (screenOfActivity[activity] ?? 'run')) && (
            <span className="rail-active" title={activities.join('\n')} />
          )}
        </a>
      ))}
      <Button
        variant="quiet"
        icon={theme}
        repeats
        label={`Theme: ${theme}. Switch to ${nextTheme[theme]}`}
        onClick={() => attempt(() => chooseTheme(nextTheme[theme]))}
      />
    </nav>
  );
}

/** Keeps a fault in one screen from taking the navigation with it. */
class Boundary extends Component<{ children: ReactNode }, { problems?: readonly Problem[] }> {
  override state: { problems?: readonly Problem[] } = {};

  static getDerivedStateFromError(error: unknown): { problems: readonly Problem[] } {
    return { problems: problemsOf(error) };
  }

  override render(): ReactNode {
    const { problems } = this.state;
    return problems ? <ErrorState problems={problems} onRetry={() => location.reload()} /> : this.props.children;
  }
}

export function Shell(): ReactNode {
  const current = useRoute((route) => route.screen);
  const lost = useConnection((connection) => connection.lost);
  const screen = screens.find(({ id }) => id === current);
  useEffect(() => {
    document.title = screen ? `${screen.title} · VerbsLab` : 'VerbsLab';
  }, [screen]);
  useAppEvent('app.menu', (command) => {
    if (command.type === 'go') navigate(command.screen);
    else navigate('experiment', { query: { action: command.action }, replace: current === 'experiment' });
  });
  return (
    <div className="shell">
      <Navigation current={current} />
      <main>
        {lost && (
          <div className="disconnected" role="alert">
            <Icon name="warning" />
            <span>
              <strong>Disconnected.</strong> What you see may be out of date. Trying again… If VerbsLab was restarted,
              open the new address that it printed.
            </span>
          </div>
        )}
        <Boundary key={current}>
          <Suspense fallback={<Loading />}>
            {screen ? <screen.View /> : <EmptyState icon="search" title="There is no such screen" />}
          </Suspense>
        </Boundary>
      </main>
      <Toasts />
      <Questions />
      <SshDialogs />
    </div>
  );
}
