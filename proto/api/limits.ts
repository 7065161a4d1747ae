// Apart from the schemas, so that the page can use them without loading zod.

export const MAX_NAME_LENGTH = 120;
