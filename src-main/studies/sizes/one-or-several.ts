import { runStudy } from '../run.ts';
import type { Conclusion, Planned } from '../study.ts';
import { type SizesRequest, sizesStudy } from './sizes-study.ts';

/** One size is an ordinary run, and several are a size sweep. A collective is always a sweep, so that its JSON has one form. */
export function runOrSizesStudy(request: SizesRequest): Planned<Conclusion> {
  const { sizes, test, description: _description, ...shared } = request;
  const [only, second] = sizes;
  if (!only || second || test === 'collective') return sizesStudy(request);
  return runStudy({ ...shared, experiment: only.experiment, warnings: only.warnings });
}
