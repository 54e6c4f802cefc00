import "slack-blocks-to-jsx/dist/style.css";
import "./styles/frame.css";
import "./styles/navigation.css";
import "./styles/messages.css";
import "./styles/composer.css";
import "./styles/dialogs.css";
import "./styles/blocks.css";
import { createRoot } from "react-dom/client";
import { App } from "./app.js";

const root = document.getElementById("root");
if (root) createRoot(root).render(<App />);
