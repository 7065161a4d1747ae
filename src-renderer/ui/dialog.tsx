import './feedback.css';
import { type ReactNode, useId, useLayoutEffect, useRef } from 'react';
import { create } from 'zustand';
import { Button } from './button.tsx';

interface DialogProps {
  title: string;
  /** Escape, or the close button. */
  onClose: () => void;
  /** Enter in a field, or a button with type="submit". */
  onSubmit?: () => void;
  actions?: ReactNode;
  wide?: boolean;
  children: ReactNode;
}

/** Open for as long as it is rendered. Focus starts on its first control, and goes back to where it came from. */
export function Dialog({ title, onClose, onSubmit, actions, wide, children }: DialogProps): ReactNode {
  const id = useId();
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    return () => dialog?.close();
  }, []);
  return (
    <dialog
      ref={ref}
      className={wide ? 'dialog wide' : 'dialog'}
      aria-labelledby={id}
      onCancel={(event) => {
        event.preventDefault();
        event.stopPropagation();
        onClose();
      }}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          event.stopPropagation();
          onSubmit?.();
        }}
      >
        <h2 id={id}>{title}</h2>
        <div className="dialog-body stack">{children}</div>
        {actions && <footer className="row">{actions}</footer>}
        <Button variant="quiet" icon="close" label="Close" onClick={onClose} />
      </form>
    </dialog>
  );
}

interface Question {
  title: string;
  message: string;
  /** The words on the button that goes ahead: "Delete". */
  action: string;
  /** The words on the other, where "Cancel" would be unclear. */
  refusal?: string;
}

const useQuestion = create<{ open: (Question & { answer: (yes: boolean) => void }) | null }>(() => ({ open: null }));

/** Asks before something is lost. */
export function confirmed(question: Question): Promise<boolean> {
  useQuestion.getState().open?.answer(false);
  return new Promise((resolve) => {
    const answer = (yes: boolean): void => {
      useQuestion.setState({ open: null });
      resolve(yes);
    };
    useQuestion.setState({ open: { ...question, answer } });
  });
}

export function Questions(): ReactNode {
  const open = useQuestion((state) => state.open);
  if (!open) return null;
  const actions = (
    <>
      <Button onClick={() => open.answer(false)}>{open.refusal ?? 'Cancel'}</Button>
      <Button variant="danger" onClick={() => open.answer(true)}>
        {open.action}
      </Button>
    </>
  );
  return (
    <Dialog title={open.title} onClose={() => open.answer(false)} actions={actions}>
      <p>{open.message}</p>
    </Dialog>
  );
}
