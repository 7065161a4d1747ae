import type { AppContext, Service } from './context.ts';

export function runsService(_context: AppContext): Service<'runs'> {
  return {};
}
