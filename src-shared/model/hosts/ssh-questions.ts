// What logging in may have to ask the user.

export interface UnknownHostKey {
  /** The host's name in its list. */
  host: string;
  /** As known_hosts will have it: `gpu07`, or `[10.0.0.7]:2222`. */
  knownAs: string;
  keyType: string;
  /** As `ssh-keygen -l` prints it. */
  fingerprint: string;
}

export interface LoginQuestion {
  /** A challenge is the host's own question, such as for a one-time code. */
  kind: 'passphrase' | 'password' | 'challenge';
  text: string;
  /** Whether the answer may be shown as it is typed. */
  echo: boolean;
}

/** What a host or its proxy said during a login that is still waiting, such as where to sign in. */
export interface LoginNotice {
  host: string;
  text: string;
}
