import './controls.css';
import { type KeyboardEvent, type ReactNode, useId, useRef } from 'react';
import { Button } from './button.tsx';
import { Icon, type IconName } from './icon.tsx';

export interface MenuItem {
  label: string;
  note?: string;
  onChoose: () => void;
}

function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const items = [...event.currentTarget.querySelectorAll('button')];
  const index = items.findIndex((item) => item === document.activeElement);
  const to = { ArrowUp: index - 1, ArrowDown: (index + 1) % items.length, Home: 0, End: -1 }[event.key];
  if (to === undefined) return;
  event.preventDefault();
  items.at(to)?.focus();
}

/** A button that drops a list of actions. */
export function Menu({ label, icon, items }: { label: string; icon: IconName; items: readonly MenuItem[] }): ReactNode {
  const id = useId();
  const button = useRef<HTMLButtonElement>(null);
  return (
    <>
      <Button ref={button} icon={icon} aria-haspopup="menu" popoverTarget={id}>
        {label}
        <Icon name="down" size={12} />
      </Button>
      <div
        id={id}
        className="menu"
        role="menu"
        aria-label={label}
        popover="auto"
        onKeyDown={moveFocus}
        onBeforeToggle={({ currentTarget: menu }) => {
          const { bottom = 0, right = 0 } = button.current?.getBoundingClientRect() ?? {};
          menu.style.inset = `${bottom + 4}px ${innerWidth - right}px auto auto`;
        }}
        onToggle={({ currentTarget: menu, newState }) => newState === 'open' && menu.querySelector('button')?.focus()}
      >
        {items.map((item) => (
          <button
            key={item.label}
            type="button"
            role="menuitem"
            popoverTarget={id}
            popoverTargetAction="hide"
            onClick={item.onChoose}
          >
            {item.label}
            {item.note && <span className="muted">{item.note}</span>}
          </button>
        ))}
      </div>
    </>
  );
}
