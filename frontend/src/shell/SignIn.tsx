import { useState } from "preact/hooks";
import { signIn } from "../api/client";
import { useAction } from "../api/useAction";
import { Field } from "../ui/fields";
import { useTitle } from "../ui/navigation";
import { Form, Submit } from "../ui/Submit";

export function SignIn() {
  const [token, setToken] = useState("");
  const action = useAction();
  useTitle("Sign in");
  return (
    <div class="page slim">
      <Form card onSubmit={() => action.run(() => signIn(token).then(() => location.reload()))}>
        <h1>This service needs its token</h1>
        <Field label="Access token" hint="homolog serve prints it as it starts. Ask whoever runs this service.">
          {(attributes) => (
            <input
              {...attributes}
              type="password"
              autocomplete="current-password"
              required
              value={token}
              onInput={(event) => setToken(event.currentTarget.value)}
            />
          )}
        </Field>
        <Submit action={action}>Sign in</Submit>
      </Form>
    </div>
  );
}
