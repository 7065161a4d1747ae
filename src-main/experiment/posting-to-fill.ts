// How `bw` posts where the user has not said.

export interface Posting {
  /** WRs to one doorbell. */
  postList: number;
  /** One WR in this many is signalled. */
  cqMod: number;
}

/** Above this the link is the limit, and not doorbells or CQEs. */
const SMALL_BYTES = 8192;
/** By then a doorbell costs each WR next to nothing. Fewer CQEs would only leave more of the window unused. */
const POST_LIST = 32;
const CQ_MOD = 32;

/** Keeps what is given, and makes the rest fit it: one of the two must be a multiple of the other. */
export function postingToFill(
  given: Partial<Posting> & { sizeBytes: number; txDepth: number; isPaced: boolean },
): Posting {
  const { sizeBytes, txDepth, isPaced } = given;
  const isSmall = sizeBytes <= SMALL_BYTES && !isPaced;
  // The send queue must hold several posts, so that it does not run dry while one completes.
  let postList = given.postList ?? (isSmall ? Math.max(1, Math.min(POST_LIST, Math.floor(txDepth / 4))) : 1);
  if (given.cqMod !== undefined) {
    const { cqMod } = given;
    // A schedule can leave WRs unsignalled only inside a post.
    if (given.postList === undefined && isPaced) postList = cqMod;
    while (given.postList === undefined && Math.max(postList, cqMod) % Math.min(postList, cqMod) !== 0) postList--;
    return { postList, cqMod };
  }
  // As in perftest, a list that the user gave has one completion.
  if (!isSmall || (given.postList ?? 1) > 1) return { postList, cqMod: postList };
  return { postList, cqMod: postList * Math.max(1, Math.floor(Math.min(CQ_MOD, txDepth / 2) / postList)) };
}
