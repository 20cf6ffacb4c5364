import { Component, type ReactNode } from "react";
import { Page, Problem } from "../parts/page.js";

type Props = { address: string; children: ReactNode };
type State = { address?: string; error?: unknown };

/** Keeps a page's fault from taking the navigation with it. Another address starts afresh. */
export class Boundary extends Component<Props, State> {
  override state: State = {};

  static getDerivedStateFromError(error: unknown): State {
    return { error };
  }

  static getDerivedStateFromProps({ address }: Props, state: State): State | null {
    return address === state.address ? null : { address, error: undefined };
  }

  override render(): ReactNode {
    if (this.state.error === undefined) return this.props.children;
    return (
      <Page title="This page could not be drawn">
        <Problem error={this.state.error} />
        <div className="row">
          <button type="button" onClick={() => location.reload()}>
            Reload
          </button>
          <p className="muted">The agents' work is not affected.</p>
        </div>
      </Page>
    );
  }
}
