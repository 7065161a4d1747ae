// What logging in to hosts has to ask, on whichever screen is open.
import { type ReactNode, useState } from 'react';
import { counted } from '../../src-shared/common/units.ts';
import type { LoginNotice, LoginQuestion, UnknownHostKey } from '../../src-shared/model/hosts/ssh-questions.ts';
import { call } from '../platform/api.ts';
import { useQuery } from '../platform/hooks.ts';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Field } from '../ui/fields.tsx';
import { type Column, Table } from '../ui/table.tsx';
import { attempt } from '../ui/toasts.tsx';

interface Answerable {
  onAnswer: (answer: string | null) => void;
}

const keyColumns: Column<UnknownHostKey>[] = [
  { title: 'Host', cell: ({ host }) => host, width: 'minmax(100px, 1fr)' },
  { title: 'Address', cell: ({ knownAs }) => knownAs, width: 'minmax(140px, 1fr)' },
  { title: 'Key type', cell: ({ keyType }) => keyType, width: '140px' },
  { title: 'Fingerprint', cell: ({ fingerprint }) => <code>{fingerprint}</code>, width: '385px' },
];

function HostKeysDialog({ keys, onAnswer }: Answerable & { keys: readonly UnknownHostKey[] }): ReactNode {
  const actions = (
    <>
      <Button onClick={() => onAnswer(null)}>Cancel</Button>
      <Button variant="primary" onClick={() => onAnswer('yes')}>
        Trust and connect
      </Button>
    </>
  );
  return (
    <Dialog
      wide
      title={`Trust ${counted(keys.length, 'new host key')}?`}
      onClose={() => onAnswer(null)}
      actions={actions}
    >
      <p>
        {keys.length === 1 ? 'This host is' : 'These hosts are'} not in known_hosts. A key that you trust is added to
        it, and a host whose key later changes is refused.
      </p>
      <div className="panel host-keys">
        <Table label="Host keys" rows={keys} columns={keyColumns} rowKey={(key) => `${key.host} ${key.knownAs}`} />
      </div>
      <p className="muted">
        To be sure, run <code>ssh-keyscan localhost | ssh-keygen -lf -</code> on a host's own console, and compare.
      </p>
    </Dialog>
  );
}

const loginWords = {
  passphrase: {
    title: 'Unlock the SSH key',
    action: 'Unlock',
    hint: 'It is kept until VerbsLab is closed, and never saved.',
  },
  password: { title: 'SSH password', action: 'Log in', hint: 'It is kept until this work ends, and never saved.' },
  challenge: {
    title: 'The host has a question',
    action: 'Answer',
    hint: 'It is used for this login only, and never saved.',
  },
};

interface Told {
  notices: readonly LoginNotice[];
}

function Notices({ notices }: Told): ReactNode {
  return notices.map(({ host, text }) => (
    <div key={text}>
      <p className="muted">The login to {host} says:</p>
      <pre className="panel login-notice">{text}</pre>
    </div>
  ));
}

function WaitingDialog({ notices }: Told): ReactNode {
  const [isHidden, setHidden] = useState(false);
  const hide = (): void => setHidden(true);
  if (isHidden) return null;
  return (
    <Dialog title="Waiting for a login" onClose={hide} actions={<Button onClick={hide}>Hide</Button>}>
      <Notices notices={notices} />
    </Dialog>
  );
}

function LoginDialog({ question, notices, onAnswer }: Answerable & Told & { question: LoginQuestion }): ReactNode {
  const { title, action, hint } = loginWords[question.kind];
  // Left to the browser, because React would copy a controlled value into the page's markup.
  const [input, setInput] = useState<HTMLInputElement | null>(null);
  const actions = (
    <>
      <Button onClick={() => onAnswer(null)}>Cancel</Button>
      <Button variant="primary" type="submit">
        {action}
      </Button>
    </>
  );
  return (
    <Dialog
      title={title}
      onClose={() => onAnswer(null)}
      onSubmit={() => onAnswer(input?.value ?? '')}
      actions={actions}
    >
      <Notices notices={notices} />
      <Field label={question.text} hint={hint}>
        {(wiring) => (
          <span className="input">
            <input
              ref={setInput}
              type={question.echo ? 'text' : 'password'}
              required={question.kind !== 'challenge'}
              autoComplete="off"
              spellCheck={false}
              {...wiring}
            />
          </span>
        )}
      </Field>
    </Dialog>
  );
}

export function SshDialogs(): ReactNode {
  const { value: [question] = [] } = useQuery('hosts.questions');
  const { value: notices = [] } = useQuery('hosts.notices');
  if (!question) return notices.length > 0 && <WaitingDialog notices={notices} />;
  const { id } = question;
  const onAnswer = (answer: string | null): void => attempt(() => call('hosts.answer', { id, answer }));
  return question.kind === 'hostKeys' ? (
    <HostKeysDialog key={id} keys={question.keys} onAnswer={onAnswer} />
  ) : (
    <LoginDialog key={id} question={question} notices={notices} onAnswer={onAnswer} />
  );
}
