package sandbox

// The sample repositories' ids. Both are in Acme.
const (
	WebRepository     = "repo_6d2a91f4c08e" // "web", where src/auth/session.ts has redirectToLogin on lines 2 and 5
	BillingRepository = "repo_b85e307ca1d9" // "billing", where invoice/retry.go has RetryFailedEmails
)

func (d seeder) seedCode() {
	d.acme.repositories = []*repository{
		{
			ID: WebRepository, Name: "web", Description: new("The customer-facing app"), DefaultBranch: "main", UpdatedAt: d.midnight(-1),
			files: []sourceFile{{"src/auth/session.ts", `export function requireSession(cookie?: Cookie) {
  if (!cookie || cookie.expired) redirectToLogin();
}

function redirectToLogin() {
  location.assign("/login");
}`}},
		},
		{
			ID: BillingRepository, Name: "billing", DefaultBranch: "main", UpdatedAt: d.midnight(-4),
			files: []sourceFile{{"invoice/retry.go", `package invoice

// RetryFailedEmails sends each bounced invoice once more.
func RetryFailedEmails(q *Queue) error { return q.Resend(q.Bounced()) }`}},
		},
	}
}
