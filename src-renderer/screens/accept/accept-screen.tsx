import './accept.css';
import type { ReactNode } from 'react';
import { useRoute } from '../../state/router.ts';
import { AcceptancePage } from './acceptance-page.tsx';
import { SetUpPage } from './set-up-page.tsx';

export default function AcceptScreen(): ReactNode {
  const id = useRoute(({ path }) => path[0]);
  return id === undefined ? <SetUpPage /> : <AcceptancePage key={id} id={id} />;
}
