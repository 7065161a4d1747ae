import './controls.css';
import type { ComponentProps, ReactNode } from 'react';
import { Icon, type IconName } from './icon.tsx';

type ButtonProps = Omit<ComponentProps<'button'>, 'className'> & {
  variant?: 'plain' | 'primary' | 'quiet' | 'danger';
  icon?: IconName;
  large?: boolean;
  /** Names a button that shows only an icon. */
  label?: string;
  /** Quick clicks each count, as on Undo. Otherwise a double click is one click. */
  repeats?: boolean;
};

export function Button({
  variant = 'plain',
  icon,
  large,
  label,
  repeats,
  onClick,
  children,
  ...rest
}: ButtonProps): ReactNode {
  const classes = ['button', variant, large && 'large', children === undefined && 'icon-only'];
  return (
    <button
      type="button"
      className={classes.filter(Boolean).join(' ')}
      aria-label={label}
      title={label}
      onClick={(event) => (event.detail > 1 && !repeats ? event.preventDefault() : onClick?.(event))}
      {...rest}
    >
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}
