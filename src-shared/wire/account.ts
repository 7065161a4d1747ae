import { userInfo } from 'node:os';

/** The name of the account that this process runs under. */
export function accountName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container's user often has no entry in /etc/passwd.
    return `uid-${process.getuid?.()}`;
  }
}
