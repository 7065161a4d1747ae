import type { ReactNode } from 'react';
import { FILE_PREFIX } from '../../../src-shared/api/limits.ts';
import { hostsOf, listSome } from '../../../src-shared/common/many-hosts.ts';
import type { Problem } from '../../../src-shared/model/problem.ts';
import { call } from '../../platform/api.ts';
import { Button } from '../../ui/button.tsx';
import { Notice } from '../../ui/notice.tsx';
import { attempt } from '../../ui/toasts.tsx';
import { watchRecord } from './watch-record.ts';

/** Offered where hosts could not be logged in to, or deployed to. */
export function RunWithoutHosts({ id, problems }: { id: string; problems: readonly Problem[] }): ReactNode {
  const exclude = [...new Set(problems.filter(({ kind }) => kind === 'ssh' || kind === 'deploy').flatMap(hostsOf))];
  if (exclude.length === 0 || id.startsWith(FILE_PREFIX)) return null;
  const again = async (): Promise<void> => watchRecord(await call('records.rerun', { id, exclude }));
  const action = (
    <Button icon="play" onClick={() => attempt(again)}>
      Run without these hosts
    </Button>
  );
  return (
    <Notice actions={action}>
      It can run again without {listSome(exclude)}. The result will say so, and the host list stays whole.
    </Notice>
  );
}
