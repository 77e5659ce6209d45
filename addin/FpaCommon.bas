' What the other modules share.
Option Explicit
Option Private Module

Public Const APP_TITLE As String = "FPA"
Public Const MODEL_SHEET As String = "FPA Model"
Public Const SETTINGS_SHEET As String = "FPA Settings"
Private Const REFUSAL As Long = 5100

' Stops with a message that is fit to show as it is.
Public Sub Refuse(ByVal message As String)
    Err.Raise REFUSAL, APP_TITLE, message
End Sub

' The message for an error. Excel's own words need a sentence before them.
Public Function Failure(ByVal errorNumber As Long, ByVal words As String, ByVal lead As String) As String
    If errorNumber = REFUSAL Then
        Failure = words
    ElseIf InStr(words, "Traceback") > 0 Then
        Failure = lead
    Else
        Failure = lead & " Excel says: " & words
    End If
End Function

Public Function FindSheet(ByVal book As Workbook, ByVal sheetName As String) As Worksheet
    On Error Resume Next
    Set FindSheet = book.Worksheets(sheetName)
    Err.Clear
End Function

Public Function LastRow(ByVal area As Range) As Long
    LastRow = area.Row + area.Rows.Count - 1
End Function

Public Function LastColumn(ByVal area As Range) As Long
    LastColumn = area.Column + area.Columns.Count - 1
End Function

Public Function Block(ByVal ws As Worksheet, ByVal row1 As Long, ByVal column1 As Long, ByVal row2 As Long, ByVal column2 As Long) As Range
    Set Block = ws.Range(ws.Cells(row1, column1), ws.Cells(row2, column2))
End Function

' A defined name without the sheet that it belongs to.
Public Function BareName(ByVal fullName As String) As String
    BareName = Mid$(fullName, InStrRev(fullName, "!") + 1)
End Function

' Marks every formula of the workbook as due, and leaves other workbooks and the calculation mode alone.
Public Sub Recalculate(ByVal book As Workbook)
#If Mac Then
    ' A Mac has no cell functions of ours to refresh.
#Else
    Dim ws As Worksheet
    On Error Resume Next
    For Each ws In book.Worksheets
        If ws.EnableCalculation Then
            ws.EnableCalculation = False
            ws.EnableCalculation = True
        End If
    Next
#End If
End Sub
