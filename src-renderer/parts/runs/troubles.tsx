// Why a run did not pass, and what bears on its figures.
import type { RunRecord } from '../../../src-shared/model/runs/record.ts';
import { warningTexts } from '../../../src-shared/presentation/run-labels.ts';
import './parts.css';
import { type ReactNode, useLayoutEffect, useRef, useState } from 'react';
import type { LogTail } from '../../../src-shared/api/runs.ts';
import { counted } from '../../../src-shared/common/units.ts';
import type { Problem } from '../../../src-shared/model/problem.ts';
import { useQuery } from '../../platform/hooks.ts';
import { inAppWords } from '../../ui/app-words.ts';
import { Button } from '../../ui/button.tsx';
import { Notice, ProblemList, ProblemNotice } from '../../ui/notice.tsx';
import { RunWithoutHosts } from '../records/without-hosts.tsx';

const MOST_SHOWN = 50;

export function LogText({ log: { name, text, isCut } }: { log: LogTail }): ReactNode {
  const ref = useRef<HTMLPreElement>(null);
  useLayoutEffect(() => {
    ref.current?.scrollTo(0, ref.current.scrollHeight);
  }, [text]);
  return (
    <pre ref={ref} className="log" role="log" tabIndex={0} aria-label={`Log of ${name}`}>
      {isCut && <span className="muted">{"… The start is in the run's folder, under logs.\n"}</span>}
      {text || <span className="muted">No output was kept.</span>}
    </pre>
  );
}

function ProblemLog({ id, index }: { id: string; index: number }): ReactNode {
  const { value: log, problems } = useQuery('runs.problemLog', { id, index });
  if (!log) return <ProblemList problems={problems} tone="warning" />;
  return (
    <div className="problem-log">
      <h3>Log of {log.name}</h3>
      <LogText log={log} />
    </div>
  );
}

/** The likeliest cause with its host's log, and the other problems on request. */
export function Cause({ id, problems }: { id: string; problems: readonly Problem[] }): ReactNode {
  const [showsAll, setShowsAll] = useState(false);
  const [logIndex, setLogIndex] = useState(0);
  if (problems.length === 0) return null;
  const actionsFor = (problem: Problem, index: number): ReactNode => (
    <>
      {index !== logIndex && (problem.host ?? problem.followerId) !== undefined && (
        <Button variant="quiet" onClick={() => setLogIndex(index)}>
          Show its log
        </Button>
      )}
      {index === 0 && problems.length > 1 && (
        <Button
          variant="quiet"
          icon={showsAll ? 'up' : 'down'}
          aria-expanded={showsAll}
          onClick={() => setShowsAll(!showsAll)}
        >
          {counted(problems.length - 1, 'more problem')}
        </Button>
      )}
    </>
  );
  return (
    <section className="cause" aria-label="Cause">
      <div className="notices">
        {problems.slice(0, showsAll ? MOST_SHOWN : 1).map((problem, index) => (
          <ProblemNotice
            key={index}
            problem={problem}
            tone={problem.kind === 'interrupted' ? 'warning' : 'bad'}
            actions={actionsFor(problem, index)}
          />
        ))}
        {showsAll && problems.length > MOST_SHOWN && <p className="muted">The rest are in run.json.</p>}
        <RunWithoutHosts id={id} problems={problems} />
      </div>
      <ProblemLog id={id} index={logIndex} />
    </section>
  );
}

/** The first warning is always in sight. */
export function Warnings({ texts }: { texts: readonly string[] }): ReactNode {
  const [showsAll, setShowsAll] = useState(false);
  if (texts.length === 0) return null;
  const toggle = texts.length > 1 && (
    <Button
      variant="quiet"
      icon={showsAll ? 'up' : 'down'}
      aria-expanded={showsAll}
      onClick={() => setShowsAll(!showsAll)}
    >
      {counted(texts.length - 1, 'more warning')}
    </Button>
  );
  return (
    <section aria-label="Warnings">
      <Notice tone="warning" actions={toggle}>
        <div className="notices">
          {texts.slice(0, showsAll ? MOST_SHOWN : 1).map((text, index) => (
            <p key={index}>{text}</p>
          ))}
          {showsAll && texts.length > MOST_SHOWN && <p className="muted">The rest are in run.json.</p>}
        </div>
      </Notice>
    </section>
  );
}

export function RunWarnings({ record }: { record: RunRecord }): ReactNode {
  return <Warnings texts={warningTexts({ ...record, warnings: record.warnings.map(inAppWords) })} />;
}
