package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/orrery/orrery/store"
	"github.com/orrery/orrery/store/jetstream"
)

// natsFlags belong to each command that takes a NATS URL.
type natsFlags struct {
	Name     *string        `name:"nats-name" group:"NATS" placeholder:"NAME" help:"Which game of the NATS account (default: orrery)."`
	Creds    *string        `name:"nats-creds" group:"NATS" placeholder:"FILE" help:"Log in with this credentials file."`
	CA       *string        `name:"nats-ca" group:"NATS" placeholder:"FILE" help:"Use TLS, and trust only the authorities in this PEM file."`
	Cert     *string        `name:"nats-cert" group:"NATS" placeholder:"FILE" help:"Use TLS, and present the certificate in this PEM file."`
	Key      *string        `name:"nats-key" group:"NATS" placeholder:"FILE" help:"The PEM file with the key of --nats-cert."`
	Replicas *int           `name:"nats-replicas" group:"NATS" placeholder:"N" help:"Keep a new game on this many servers (default: 3, or as many as there are)."`
	Lease    *time.Duration `name:"nats-lease" group:"NATS" placeholder:"DURATION" help:"How long a dead process keeps its sectors, in a new game (default: 20s)."`
}

// check returns an error unless the flags suit the paths and URLs that a command was given.
func (n natsFlags) check(locations ...string) error {
	urls := slices.DeleteFunc(locations, func(location string) bool { return !isURL(location) })
	switch {
	case len(urls) > 0:
		return checkServers(strings.Join(urls, ","))
	case n != (natsFlags{}):
		return errors.New("the --nats-* flags need a NATS URL")
	}
	return nil
}

func (n natsFlags) name() string { return flagOr(n.Name, "orrery") }

// open connects to a game on NATS, which it makes if it is missing.
func (n natsFlags) open(ctx context.Context, url string, options ...jetstream.Option) (store.Cluster, error) {
	login, err := n.login()
	if err != nil {
		return nil, err
	}
	options = append(options, jetstream.Name(n.name()), jetstream.Connection(login...))
	if n.Replicas != nil {
		options = append(options, jetstream.Replicas(*n.Replicas))
	}
	if n.Lease != nil {
		options = append(options, jetstream.LeaseTime(*n.Lease))
	}
	return jetstream.Open(ctx, url, options...)
}

// login returns the options that authenticate the client and the server.
func (n natsFlags) login() (options []nats.Option, err error) {
	if n.Creds != nil {
		if _, err := os.Stat(*n.Creds); err != nil {
			return nil, fmt.Errorf("--nats-creds: %w", err)
		}
		options = append(options, nats.UserCredentials(*n.Creds))
	}
	if n.CA == nil && n.Cert == nil && n.Key == nil {
		return options, nil
	}
	config, err := n.tls()
	return append(options, nats.Secure(config)), err
}

func (n natsFlags) tls() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if (n.Cert == nil) != (n.Key == nil) {
		return nil, errors.New("--nats-cert and --nats-key must be given together")
	}
	if n.Cert != nil {
		certificate, err := tls.LoadX509KeyPair(*n.Cert, *n.Key)
		if err != nil {
			return nil, fmt.Errorf("--nats-cert and --nats-key: %w", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	if n.CA != nil {
		authorities, err := os.ReadFile(*n.CA)
		if err != nil {
			return nil, fmt.Errorf("--nats-ca: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("--nats-ca: %s has no certificate in PEM form", *n.CA)
		}
	}
	return config, nil
}
