import { type ReactNode, useState } from 'react';
import { type Problem, problemsOf } from '../../src-shared/model/problem.ts';
import { Button } from './button.tsx';
import { Dialog } from './dialog.tsx';
import { ProblemList } from './notice.tsx';

interface FormDialogProps {
  title: string;
  /** The words on the button that goes ahead. */
  action: string;
  isReady: boolean;
  /** Going ahead loses something. */
  destroys?: boolean;
  wide?: boolean;
  onSubmit: () => Promise<void>;
  onClose: () => void;
  /** Forgets what was typed. Only Cancel does, so that a stray Escape or a reload loses nothing. */
  onCancel?: () => void;
  children: ReactNode;
}

/** If main refuses, the dialog stays as it was filled in, and says why. */
export function FormDialog({
  action,
  isReady,
  destroys,
  onSubmit,
  onCancel,
  children,
  ...dialog
}: FormDialogProps): ReactNode {
  const [problems, setProblems] = useState<readonly Problem[]>([]);
  const [isBusy, setBusy] = useState(false);
  const submit = (): void => {
    if (isBusy) return;
    setBusy(true);
    setProblems([]);
    onSubmit()
      .catch((error: unknown) => setProblems(problemsOf(error)))
      .finally(() => setBusy(false));
  };
  const cancel = (): void => {
    onCancel?.();
    dialog.onClose();
  };
  const actions = (
    <>
      <Button onClick={cancel}>Cancel</Button>
      <Button variant={destroys ? 'danger' : 'primary'} type="submit" disabled={!isReady}>
        {action}
      </Button>
    </>
  );
  return (
    <Dialog {...dialog} actions={actions} onSubmit={submit}>
      {children}
      <ProblemList problems={problems} />
    </Dialog>
  );
}
