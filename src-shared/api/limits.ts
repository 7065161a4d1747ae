// Apart from the schemas, so that the page can use them without loading zod.

export const MAX_NAME_LENGTH = 120;

/** As many as there are colours for. */
export const MAX_COMPARED_RUNS = 8;

/** The start of the id of a record that was opened from a file. */
export const FILE_PREFIX = 'file:';

export const MOST_LOCAL_FOLLOWERS = 256;
