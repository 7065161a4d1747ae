// Everything that a page may ask of main. Pages import only types from this folder, and so never load zod.

import type { z } from 'zod';
import { acceptApi } from './accept.ts';
import { analysisApi } from './analysis.ts';
import { appApi } from './app.ts';
import { campaignsApi } from './campaigns.ts';
import type { CallSpec, EventSpec } from './define.ts';
import { experimentsApi } from './experiments.ts';
import { fabricApi } from './fabric.ts';
import { hostsApi } from './hosts.ts';
import { probesApi } from './probes.ts';
import { recordsApi } from './records.ts';
import { runsApi } from './runs.ts';
import { searchApi } from './search.ts';
import { sizesApi } from './sizes.ts';

export const api = {
  accept: acceptApi,
  analysis: analysisApi,
  app: appApi,
  campaigns: campaignsApi,
  experiments: experimentsApi,
  fabric: fabricApi,
  hosts: hostsApi,
  probes: probesApi,
  records: recordsApi,
  runs: runsApi,
  sizes: sizesApi,
  search: searchApi,
};

export type Api = typeof api;
export type Area = keyof Api;

type NamesOf<Kind> = {
  [A in Area]: {
    [Member in keyof Api[A] & string]: Api[A][Member] extends { kind: Kind } ? `${A}.${Member}` : never;
  }[keyof Api[A] & string];
}[Area];

type SpecOf<Name> = Name extends `${infer A extends Area}.${infer Member}` ? Api[A][Member & keyof Api[A]] : never;

export type CallName = NamesOf<'call'>;
export type DownloadName = NamesOf<'download'>;
export type EventName = NamesOf<'event'>;

export type ArgsOf<Name> = SpecOf<Name> extends { args: infer Args extends z.ZodType } ? z.input<Args> : never;
export type ResultOf<Name> = SpecOf<Name> extends CallSpec<z.ZodType, infer Result> ? Result : never;
export type PayloadOf<Name> = SpecOf<Name> extends EventSpec<infer Payload> ? Payload : never;
