# Runs the host suite on a Windows runner, over RDP to a second account on the runner itself.
name: Windows
on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
permissions:
  contents: read
jobs:
  host:
    runs-on: windows-2025
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - name: Allow a new account to log on over RDP, and test against it
        shell: pwsh
        run: |
          $env:RDP_HOST = '127.0.0.1'
          $env:RDP_USERNAME = 'rdptest'
          $env:RDP_PASSWORD = "Aa1-$(New-Guid)"
          Write-Output "::add-mask::$env:RDP_PASSWORD"
          New-LocalUser $env:RDP_USERNAME -Password (ConvertTo-SecureString $env:RDP_PASSWORD -AsPlainText -Force)
          Add-LocalGroupMember -Group 'Remote Desktop Users' -Member $env:RDP_USERNAME
          Set-ItemProperty 'HKLM:\System\CurrentControlSet\Control\Terminal Server' fDenyTSConnections 0
          Start-Service TermService
          cargo xtask test --host
