import type { ReactNode } from 'react';
import { create } from 'zustand';
import { describeProblem, type Problem, problemsOf } from '../../src-shared/model/problem.ts';
import { Button } from './button.tsx';
import { Notice, ProblemNotice } from './notice.tsx';

const MAX_TOASTS = 4;
const SHOWN_MS = 3000;

type Toast = string | Problem;

const useToasts = create<{ toasts: Toast[] }>(() => ({ toasts: [] }));
const wordsOf = (toast: Toast): string => (typeof toast === 'string' ? toast : describeProblem(toast));

function dismiss(toast: Toast): void {
  useToasts.setState(({ toasts }) => ({ toasts: toasts.filter((other) => wordsOf(other) !== wordsOf(toast)) }));
}

function show(toast: Toast): void {
  dismiss(toast);
  useToasts.setState(({ toasts }) => ({ toasts: [...toasts, toast].slice(-MAX_TOASTS) }));
}

/** Says briefly that something worked. */
export function announce(message: string): void {
  show(message);
  setTimeout(() => dismiss(message), SHOWN_MS);
}

/** Starts what the user asked for. If it fails, the problem is shown until they dismiss it or try something else. */
export function attempt(work: () => Promise<unknown>): void {
  useToasts.setState(({ toasts }) => ({ toasts: toasts.filter((toast) => typeof toast === 'string') }));
  work().catch((error: unknown) => problemsOf(error).slice(0, MAX_TOASTS).forEach(show));
}

export function Toasts(): ReactNode {
  const toasts = useToasts((state) => state.toasts);
  return (
    <div className="toasts" aria-live="polite">
      {toasts.map((toast) =>
        typeof toast === 'string' ? (
          <Notice key={toast} tone="good">
            {toast}
          </Notice>
        ) : (
          <ProblemNotice
            key={wordsOf(toast)}
            problem={toast}
            actions={<Button variant="quiet" icon="close" label="Dismiss" onClick={() => dismiss(toast)} />}
          />
        ),
      )}
    </div>
  );
}
