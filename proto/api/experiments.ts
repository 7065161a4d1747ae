export const experimentsApi = {};
