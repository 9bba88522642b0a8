package sandbox

import "strings"

type mailAccount struct {
	ID    string `json:"id"`
	Email string `json:"email"`
	Name  string `json:"name"`
	Kind  string `json:"kind"`

	audience audience
	sendAs   []*sendAsAddress // the account's own address first
	threads  []*mailThread
}

type sendAsAddress struct {
	ID        string `json:"id"`
	AccountID string `json:"accountId"`
	Email     string `json:"email"`
	Name      string `json:"name"`
	IsDefault bool   `json:"isDefault"`
}

func (a *mailAccount) receivesAt(email string) bool {
	return find(a.sendAs, func(s *sendAsAddress) bool { return strings.EqualFold(s.Email, email) }) != nil
}

func (c *call) mailAccounts() []*mailAccount {
	return filter(c.workspace.mailAccounts, func(a *mailAccount) bool { return a.audience.includes(c.person) })
}

func (c *call) mailAccount(id string) (*mailAccount, error) {
	a := find(c.mailAccounts(), func(a *mailAccount) bool { return a.ID == id })
	if a == nil {
		return nil, missing("Mail account")
	}
	return a, nil
}

func (c *call) listMailAccounts() (any, error) {
	accounts := c.mailAccounts()
	return struct {
		Accounts []*mailAccount   `json:"accounts"`
		SendAs   []*sendAsAddress `json:"sendAs"`
	}{accounts, gather(accounts, func(a *mailAccount) []*sendAsAddress { return a.sendAs })}, nil
}
