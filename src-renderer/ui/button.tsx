import './controls.css';
import type { ComponentProps, ReactNode } from 'react';
import { Icon, type IconName } from './icon.tsx';

type ButtonProps = Omit<ComponentProps<'button'>, 'className'> & {
  variant?: 'plain' | 'primary' | 'quiet' | 'danger';
  icon?: IconName;
  large?: boolean;
  /** Names a button that shows only an icon. */
  label?: string;
};

export function Button({ variant = 'plain', icon, large, label, children, ...rest }: ButtonProps): ReactNode {
  const classes = ['button', variant, large && 'large', children === undefined && 'icon-only'];
  return (
    <button type="button" className={classes.filter(Boolean).join(' ')} aria-label={label} title={label} {...rest}>
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}
