import type { ReactNode } from 'react';
import type { HostEvidence } from '../../../src-shared/api/accept.ts';
import { acceptanceChecks } from '../../../src-shared/model/acceptance/checks.ts';
import type { AcceptedAdapter } from '../../../src-shared/model/acceptance/record.ts';
import {
  checkTexts,
  describeCounters,
  figuresOf,
  foldAlike,
  historyOf,
  identityFacts,
  isAbout,
  known,
  statusWords,
} from '../../../src-shared/presentation/acceptance/words.ts';
import { useQuery } from '../../platform/hooks.ts';
import { setQuery } from '../../state/router.ts';
import { Button } from '../../ui/button.tsx';
import { Facts } from '../../ui/facts.tsx';
import { Panel } from '../../ui/layout.tsx';
import { Loaded } from '../../ui/states.tsx';
import { Events, FindingCard, Part } from './parts.tsx';

const urgency = { fail: 0, untested: 1, warn: 2, pass: 3 };

function AdapterDetail({ adapter }: { adapter: AcceptedAdapter }): ReactNode {
  const results = acceptanceChecks.map((check) => {
    const { status, note } = adapter.checks[check];
    const said = (
      <>
        <span className="accept-status" data-status={status}>
          {statusWords[status]}
        </span>{' '}
        <span className="muted">{note}</span>
      </>
    );
    return [checkTexts[check].title, said] as const;
  });
  const facts = [
    ...identityFacts(adapter.identity),
    ...known([...figuresOf(adapter), ['Counters', describeCounters(adapter.counters) ?? 'not read']]),
  ];
  return (
    <>
      <Part title="Checks">
        <Facts facts={results} />
      </Part>
      <Part title="Earlier tests">
        {historyOf(adapter).map((line) => (
          <p key={line}>{line}</p>
        ))}
      </Part>
      <Part title="The adapter">
        <Facts facts={facts} />
      </Part>
    </>
  );
}

function Evidence({ host, findings, events, device }: HostEvidence & { device?: string }): ReactNode {
  const adapter = host.adapters.find((one) => one.device === device);
  const own = findings.filter((finding) => !adapter || isAbout(finding, adapter));
  return (
    <>
      {own.length === 0 && !adapter && host.reason && <p>{host.reason}</p>}
      {foldAlike(own.toSorted((a, b) => urgency[a.status] - urgency[b.status])).map((folded, index) => (
        <FindingCard
          key={index}
          {...folded}
          isFolded={folded.finding.status === 'warn' || folded.finding.status === 'pass'}
        />
      ))}
      <Events events={events.filter((event) => !adapter || (event.device ?? device) === device)} />
      {adapter ? (
        <AdapterDetail adapter={adapter} />
      ) : (
        <Part title="Adapters">
          {host.adapters.map((one) => (
            <p key={one.device}>
              <button type="button" className="accept-place" onClick={() => setQuery({ device: one.device })}>
                {one.device}
              </button>{' '}
              <span className="accept-status" data-status={one.status}>
                {one.status}
              </span>
            </p>
          ))}
        </Part>
      )}
    </>
  );
}

export function EvidencePanel({ id, host, device }: { id: string; host: string; device?: string }): ReactNode {
  const close = (
    <Button
      variant="quiet"
      icon="close"
      label="Close"
      onClick={() => setQuery({ host: undefined, device: undefined })}
    />
  );
  return (
    <Panel title={device === undefined ? host : `${host} ${device}`} actions={close}>
      <Loaded query={useQuery('accept.host', { id, host })}>
        {(evidence) => <Evidence {...evidence} device={device} />}
      </Loaded>
    </Panel>
  );
}
