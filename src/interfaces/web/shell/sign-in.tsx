import { type ReactNode, useState } from "react";
import { Page, Problem } from "../parts/page.js";

export function SignIn({ wasRefused, onToken }: { wasRefused: boolean; onToken(token: string): void }): ReactNode {
  const [token, setToken] = useState("");
  return (
    <main className="sign-in">
      <Page title="Sign in">
        <form
          className="stack"
          onSubmit={(event) => {
            event.preventDefault();
            onToken(token);
          }}
        >
          <p>
            Open the link that <code>polpo serve</code> printed, or paste the server's token here. The same output says
            where the token is kept.
          </p>
          {wasRefused && <Problem error="That is not this server's token." />}
          <label className="field">
            <span>Token</span>
            <input
              type="password"
              autoComplete="current-password"
              required
              value={token}
              onChange={({ target }) => setToken(target.value)}
            />
          </label>
          <div className="row">
            <button type="submit" className="primary">
              Sign in
            </button>
          </div>
        </form>
      </Page>
    </main>
  );
}
