export const hostsApi = {};
