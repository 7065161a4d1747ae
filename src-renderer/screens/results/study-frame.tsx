// What the pages of a size sweep and of a search share: each is one record of several runs.
import type { ReactNode } from 'react';
import type { Finding } from '../../../src-shared/model/finding.ts';
import type { Problem } from '../../../src-shared/model/problem.ts';
import type { Standing } from '../../../src-shared/model/records.ts';
import { type ExportChoice, listedId, RecordActions, RecordNote } from '../../parts/records/record-actions.tsx';
import { RunWithoutHosts } from '../../parts/records/without-hosts.tsx';
import { DeviceBadge, StandingBadge } from '../../parts/runs/badges.tsx';
import { navigate } from '../../state/router.ts';
import { inAppWords } from '../../ui/app-words.ts';
import { Button } from '../../ui/button.tsx';
import { Screen } from '../../ui/layout.tsx';
import { Notice, ProblemList } from '../../ui/notice.tsx';
import { attempt } from '../../ui/toasts.tsx';
import { UnderResults } from './crumbs.tsx';

const MOST_PROBLEMS = 3;

interface StudyFrameProps {
  /** The id in the address. */
  asked: string;
  /** Undefined until it has loaded. */
  record: { id: string; name: string; devices: string[] } | undefined;
  standing: Standing | undefined;
  exports: ExportChoice[];
  children: ReactNode;
}

export function StudyFrame({ asked, record, standing, exports, children }: StudyFrameProps): ReactNode {
  const id = record && listedId(asked, record);
  const detail = record && standing && (
    <>
      <StandingBadge standing={standing} />
      <DeviceBadge devices={record.devices} />
    </>
  );
  const actions = id && (
    <>
      <Button icon="compare" onClick={() => navigate('results', { query: { with: id } })}>
        Compare
      </Button>
      <RecordActions id={id} exports={exports} />
    </>
  );
  return (
    <Screen title={<UnderResults>{record?.name}</UnderResults>} detail={detail} actions={actions}>
      {children}
    </Screen>
  );
}

interface StudyNoticesProps {
  id: string;
  record: { note?: string; problems: Problem[] };
  /** What it is doing, while this app runs it. */
  activity: string | null;
  stop: () => Promise<unknown>;
}

export function StudyNotices({ id, record: { note, problems }, activity, stop }: StudyNoticesProps): ReactNode {
  const button = (
    <Button icon="stop" onClick={() => attempt(stop)}>
      Stop
    </Button>
  );
  return (
    <>
      {activity !== null && <Notice actions={button}>{activity}</Notice>}
      <RecordNote note={note} />
      <ProblemList problems={problems.slice(0, MOST_PROBLEMS)} />
      <RunWithoutHosts id={id} problems={problems} />
    </>
  );
}

export function findingInAppWords(finding: Finding): Finding {
  const { remedy = null } = inAppWords({ code: finding.code, remedy: finding.remedy ?? undefined });
  return { ...finding, remedy };
}
