package cli

import (
	"cmp"
	"crypto/tls"
	"log/slog"
	"net"
	"time"

	"github.com/spf13/cobra"

	"acop/internal/admin"
	"acop/internal/engine"
	"acop/internal/surface/httpapi"
	"acop/internal/surface/server"
	"acop/lease"
)

type servingResult struct {
	engine.Reply
	URL string `json:"url"`
}

func (a *app) serveCommand() *cobra.Command {
	options := server.Options{Version: buildVersion(), Now: a.env.Now}
	var given struct {
		Address      string        `flag:"listen,nonempty" default:"127.0.0.1:7410" help:"listen on <ADDR>; port 0 picks a free one"`
		Certificate  string        `flag:"tls-cert,nonempty" help:"serve HTTPS with the certificate chain in <FILE>"`
		Key          string        `flag:"tls-key,nonempty" help:"the certificate's private key <FILE>"`
		PushInterval time.Duration `flag:"push-interval" help:"push once in <DURATION> at most; writes wait for the next push"`
	}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Relay the board over HTTP and MCP, with pages for people",
		Long: `Serve the board to holders of tokens. git stays the only store, so other servers and agents that push by
themselves share the board safely. It prints its address, logs JSON lines on standard error, and stops on Ctrl-C.`,
		Example: `  acop token create lead --role lead
  acop serve
  acop serve --listen :8443 --tls-cert cert.pem --tls-key key.pem --push-interval 10s`,
	}
	a.bind(cmd, &given, nil)
	a.bind(cmd, &options, nil)
	cmd.Flags().Var(parsed(&options.URL, httpapi.BaseURL), "url",
		"the `URL` that clients use, if a proxy stands in front")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		a.pacePushes(given.PushInterval)
		listener, err := listen(given.Address, a.path(given.Certificate), a.path(given.Key))
		if err != nil {
			return err
		}
		defer listener.Close()
		board, err := a.gitBoard(cmd.Context())
		if err != nil {
			return err
		}
		tokens, err := admin.Tokens.Call(cmd.Context(), board, struct{}{})
		if err == nil {
			err = board.CheckRelay(cmd.Context())
		}
		if err != nil {
			return err
		}
		options.TLS, options.Log = given.Key != "", slog.New(slog.NewJSONHandler(a.env.Stderr, nil))
		if len(tokens.Tokens) == 0 {
			options.Log.Warn("nobody has a token yet; make the first with: acop token create NAME --role lead")
		}
		scheme := "https://"
		if !options.TLS {
			scheme = "http://"
			if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() && !options.BehindProxy {
				options.Log.Warn("tokens will cross the network in the clear; give --tls-cert and --tls-key")
			}
		}
		url := cmp.Or(options.URL, scheme+listener.Addr().String()+"/")
		if err := a.print(&servingResult{engine.Reply{ProtocolVersion: lease.Version}, url}, func() error {
			return a.stdout().Serving(url)
		}); err != nil {
			return err
		}
		options.Patience = engine.NewPatience(engine.DefaultPatience)
		defer options.Patience.Close()
		return server.Serve(cmd.Context(), listener, server.Handler(board, options), a.timeout, options.Log)
	}
	return cmd
}

func listen(address, certificate, key string) (net.Listener, error) {
	var config *tls.Config
	if key != "" {
		pair, err := tls.LoadX509KeyPair(certificate, key)
		if err != nil {
			return nil, lease.Errorf(lease.CodeUsage, "cannot use the TLS files: %v", err).
				Hint("give a PEM certificate chain and its key")
		}
		config = &tls.Config{Certificates: []tls.Certificate{pair}, NextProtos: []string{"h2", "http/1.1"}}
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, lease.Errorf(lease.CodeUsage, "%v", err).Hint("choose another address, as in --listen 127.0.0.1:0")
	}
	if config != nil {
		return tls.NewListener(listener, config), nil
	}
	return listener, nil
}
